//! Results go to stdout, everything else to stderr. A closed pipe ends quietly.

pub(crate) mod args;
mod page;

use std::io::{self, IsTerminal, Write};

use args::{Color, Format, OutputArgs};
pub use page::{Page, Tone};
use serde::Serialize;

pub use crate::api_client::stderr::{log, note};
use crate::{
    api_client::stderr,
    base::text::is_unsafe,
    documents,
    report::{Body, Exit, Report, ReportList},
};

/// Where a command's answer goes, and in which form.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    /// None means text.
    pub format: Option<Format>,
    color: bool,
    /// None in a pipe, where lines stay whole for `grep`.
    width: Option<usize>,
}

impl Output {
    /// Also sets the level of [`log`].
    pub fn new(args: &OutputArgs) -> Self {
        stderr::set_verbosity(args.verbosity);
        let terminal = io::stdout().is_terminal();
        let dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        let color = match args.color {
            Color::Auto => terminal && !dumb && std::env::var_os("NO_COLOR").is_none(),
            choice => choice == Color::Always,
        };
        let measured =
            terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
        let width = measured
            .or_else(|| std::env::var("COLUMNS").ok()?.parse().ok())
            .or(terminal.then_some(80));
        Self {
            format: args.format,
            color,
            width,
        }
    }

    /// An empty page with this output's width and colours.
    pub fn page(&self) -> Page {
        Page::new(self.width, self.color)
    }

    /// Prints a report as data, or else as `render` lays it out. As text, a failed report is one
    /// line on stderr.
    pub fn report<B: Body>(
        &self,
        report: &Report<B>,
        render: impl FnOnce(&mut Page, &Report<B>),
    ) -> Exit {
        if let Some(message) = &report.error {
            error(message);
            if self.format.is_none() {
                return report.exit_code;
            }
        }
        self.show(report, report.exit_code, render)
    }

    /// Prints several reports as data, or else as `render` lays them out.
    pub fn list<B: Body>(
        &self,
        list: &ReportList<B>,
        render: impl FnOnce(&mut Page, &ReportList<B>),
    ) -> Exit {
        self.show(list, list.exit_code, render)
    }

    /// Prints any value as data, or else as `render` lays it out.
    pub fn show<T: Serialize>(
        &self,
        value: &T,
        exit: Exit,
        render: impl FnOnce(&mut Page, &T),
    ) -> Exit {
        let text = match self.format {
            Some(format) => as_data(value, format),
            None => {
                let mut page = self.page();
                render(&mut page, value);
                Ok(page.finish())
            }
        };
        match text {
            Ok(text) => print(&text, exit),
            Err(cause) => {
                error(&format!("cannot write the report: {cause}"));
                Exit::Unknown
            }
        }
    }
}

/// One JSON or YAML document that is safe to read on a terminal.
pub fn as_data(value: &impl Serialize, format: Format) -> Result<String, String> {
    if format == Format::Yaml {
        let yaml = documents::to_yaml(value).map_err(|cause| cause.to_string())?;
        // The writer leaves marks of text direction raw. JSON can escape them, and is YAML too.
        if !yaml.contains(|c| c != '\n' && is_unsafe(c)) {
            return Ok(yaml);
        }
    }
    let json = serde_json::to_string_pretty(value).map_err(|cause| cause.to_string())?;
    Ok(escape_unsafe(&json) + "\n")
}

fn escape_unsafe(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && is_unsafe(c) {
            safe.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Writes to stdout and returns `exit`, unless the write failed for another reason than a closed
/// pipe.
pub fn print(text: &str, exit: Exit) -> Exit {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            error(&format!("cannot write to stdout: {cause}"));
            Exit::Unknown
        }
        _ => exit,
    }
}

/// One line on stderr that starts with `error:`.
pub fn error(message: &str) {
    note(&format!("error: {message}"));
}

/// One line on stderr that starts with `warning:`.
pub fn warning(message: &str) {
    note(&format!("warning: {message}"));
}

/// Whether a person is there to answer a prompt.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_keeps_a_mark_of_direction_and_never_shows_it_raw() {
        let value = serde_json::json!({"name": "a\u{202e}b"});
        for format in [Format::Json, Format::Yaml] {
            let text = as_data(&value, format).unwrap();
            assert!(text.is_ascii(), "{text}");
            assert_eq!(documents::parse(&text), Ok(vec![value.clone()]));
        }
    }
}
