//! Who holds the lock, and whether they still live.

use std::{fs, process::Command};

use jiff::Timestamp;
use kubectl_capi_shared::journal::Holder;
use ring::rand::{SecureRandom, SystemRandom};

use crate::model::digest;

pub fn random_id() -> String {
    let mut seed = [0; 16];
    // The time and the process id are unique enough on their own.
    let _ = SystemRandom::new().fill(&mut seed);
    digest(format!("{seed:?} {} {}", Timestamp::now(), std::process::id()).as_bytes())[..12].to_owned()
}

pub fn this_process() -> Holder {
    let read = |path| fs::read_to_string(path).ok();
    let asked = || String::from_utf8(Command::new("hostname").output().ok()?.stdout).ok();
    let host = read("/proc/sys/kernel/hostname").or_else(asked).unwrap_or_default().trim().to_owned();
    let realm =
        format!("{host} {:?} {:?}", read("/proc/sys/kernel/random/boot_id"), fs::read_link("/proc/self/ns/pid").ok());
    Holder {
        host,
        realm: digest(realm.as_bytes()),
        pid: std::process::id(),
        run: random_id(),
        heartbeat: Timestamp::now(),
    }
}

/// None if this host cannot tell.
pub fn is_running(holder: &Holder, me: &Holder) -> Option<bool> {
    if holder.realm != me.realm || holder.host != me.host || me.host.is_empty() || cfg!(not(unix)) {
        return None;
    }
    if holder.pid == me.pid {
        return Some(false);
    }
    // A killed process that its parent has not waited for is still listed, in state Z.
    let is_alive = |state: &str| !state.is_empty() && !state.starts_with(['Z', 'X']);
    if cfg!(target_os = "linux") {
        return match fs::read_to_string(format!("/proc/{}/stat", holder.pid)) {
            Ok(stat) => Some(is_alive(stat.rsplit_once(") ")?.1)),
            // Where /proc hides other users' processes, it hides the first one too.
            Err(_) => fs::exists("/proc/1/stat").ok()?.then_some(false),
        };
    }
    let ps = Command::new("ps").args(["-o", "stat=", "-p", &holder.pid.to_string()]).output().ok()?;
    ps.stderr.is_empty().then(|| is_alive(String::from_utf8_lossy(&ps.stdout).trim()))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_a_process_of_this_host_is_known_to_have_ended() {
        let me = this_process();
        let mut child = Command::new("sleep").arg("60").spawn().unwrap();
        let holder = Holder { pid: child.id(), ..me.clone() };
        assert_eq!(is_running(&holder, &me), Some(true));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(is_running(&holder, &me), Some(false));
        assert_eq!(is_running(&Holder { realm: "another container".into(), ..holder }, &me), None);
    }
}
