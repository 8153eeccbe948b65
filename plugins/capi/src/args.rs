//! The command line.

use std::ffi::OsString;

use clap::{
    CommandFactory, FromArgMatches, Parser, Subcommand,
    error::{ContextKind, ContextValue, ErrorKind},
};

use crate::{complete::shim, words};

const EXAMPLES: &str = "\
Examples:
  kubectl capi why prod                    why is this cluster not ready?
  kubectl capi why -A                      every cluster, worst first
  kubectl capi canI --providers            does a controller lack a permission?
  kubectl capi kubeconfig                  at which step does my login fail?
  kubectl capi kubeconfig get prod --merge
  kubectl capi pivot prod --to-context mgmt --dry-run
  kubectl capi why --help                  a command's flags and examples

Every command takes kubectl's connection flags, and -o json or -o yaml.
Exit status: 0 fine, 1 a problem was found, 2 could not answer, 3 not finished.";

/// Diagnose, move and reach Cluster API clusters
#[derive(Debug, Parser)]
#[command(name = "kubectl-capi", bin_name = "kubectl capi", version, after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    Why(kubectl_capi_why::Args),
    Pivot(kubectl_capi_pivot::Args),
    #[command(name = "canI", aliases = ["can-i", "cani"])]
    CanI(kubectl_capi_can_i::Args),
    Kubeconfig(kubectl_capi_kubeconfig::Args),
    Completion(shim::Args),
}

impl Command {
    /// The words after `kubectl capi` that a single binary could take from the suite.
    pub(crate) const SHADOWABLE: [&str; 6] = ["why", "pivot", "canI", "can-i", "cani", "kubeconfig"];

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Why(_) => "why",
            Self::Pivot(_) => "pivot",
            Self::CanI(_) => "canI",
            Self::Kubeconfig(_) => "kubeconfig",
            Self::Completion(_) => "completion",
        }
    }
}

impl Args {
    /// Parses the words after `kubectl capi`. As in kubectl, flags may come before the command, and no word is `--help`.
    pub fn from_words(mut words: Vec<OsString>) -> Result<Self, clap::Error> {
        let suite = Self::command().no_binary_name(true);
        words::put_command_first(&suite, &mut words);
        if words.is_empty() {
            words.push("--help".into());
        }
        let lacks_command = words::is_flag(&words[0].to_string_lossy());
        let matches = suite.try_get_matches_from(words).map_err(|mut error| {
            if lacks_command && error.kind() == ErrorKind::UnknownArgument {
                let tip = "flags need a command: why, pivot, canI or kubeconfig";
                error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
            }
            error
        })?;
        Self::from_arg_matches(&matches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Command, ErrorKind> {
        let words = line.split_whitespace().map(Into::into).collect();
        Args::from_words(words).map(|args| args.command).map_err(|error| error.kind())
    }

    #[test]
    fn the_definition_is_sound() {
        Args::command().debug_assert();
    }

    #[test]
    fn flags_may_come_before_the_command() {
        for line in ["-n why why c", "-nwhy why c", "--namespace=why why c", "-An why why c", "-n why --color why c"] {
            let Ok(Command::Why(args)) = parse(line) else { panic!("{line}") };
            assert_eq!(
                (args.connection.namespace.as_deref(), args.name.as_deref()),
                (Some("why"), Some("c")),
                "{line}"
            );
        }
        for line in ["--for why canI", "--color never can-i --providers", "cani get pods"] {
            assert!(matches!(parse(line), Ok(Command::CanI(_))), "{line}");
        }
        assert!(matches!(parse("--context c kubeconfig get prod"), Ok(Command::Kubeconfig(_))));
    }

    #[test]
    fn a_missing_or_mistyped_command_is_named_as_the_mistake() {
        assert_eq!(parse("").err(), Some(ErrorKind::DisplayHelp));
        assert_eq!(parse("-n foo whyy").err(), Some(ErrorKind::InvalidSubcommand));
        assert_eq!(parse("--nonsense why").err(), Some(ErrorKind::UnknownArgument));
    }
}
