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

/// True only if it ran on this host, and is known to have ended.
pub fn has_ended(holder: &Holder, me: &Holder) -> bool {
    if holder.realm != me.realm || holder.host != me.host || me.host.is_empty() {
        return false;
    }
    if holder.pid == me.pid {
        return true;
    }
    if cfg!(target_os = "linux") {
        // A killed process that its parent has not waited for is still listed, in state Z.
        return match fs::read_to_string(format!("/proc/{}/stat", holder.pid)) {
            Ok(stat) => stat.rsplit_once(") ").is_some_and(|(_, rest)| rest.starts_with(['Z', 'X'])),
            Err(error) => error.kind() == std::io::ErrorKind::NotFound && fs::exists("/proc/1").unwrap_or(false),
        };
    }
    let asked = || Command::new("ps").args(["-o", "stat=", "-p", &holder.pid.to_string()]).output();
    cfg!(unix)
        && asked()
            .is_ok_and(|ps| ps.stderr.is_empty() && ps.stdout.trim_ascii().first().is_none_or(|state| *state == b'Z'))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_a_process_of_this_host_is_known_to_have_ended() {
        let me = this_process();
        let mut child = Command::new("sleep").arg("60").spawn().unwrap();
        let holder = Holder { pid: child.id(), ..me.clone() };
        assert!(!has_ended(&holder, &me));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(has_ended(&holder, &me));
        assert!(!has_ended(&Holder { realm: "another container".into(), ..holder }, &me));
    }
}
