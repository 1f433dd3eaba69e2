//! A template, embedded in the binary.

/// A minijinja template: a file embedded by [`prompt!`](crate::prompt), or a string.
#[derive(Clone, Copy, Debug)]
pub struct Prompt {
    pub(super) path: Option<&'static str>,
    source: &'static str,
    pub(super) includes: &'static [(usize, Prompt)],
}

impl Prompt {
    /// A file, with the files that it includes. Each comes with the byte offset at which its tag ends.
    pub const fn file(path: &'static str, source: &'static str, includes: &'static [(usize, Prompt)]) -> Self {
        Self { path: Some(path), source, includes }
    }

    /// The source, the same whichever editor saved it.
    pub(super) fn source(&self) -> String {
        clean(self.source)
    }

    /// The source with each included file written out after its tag, so that its variables are seen in their scope.
    pub(super) fn expanded(&self) -> String {
        let mut source = self.source.to_owned();
        for (at, included) in self.includes.iter().rev() {
            source.insert_str(*at, &included.expanded());
        }
        clean(&source)
    }
}

fn clean(source: &str) -> String {
    source.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

impl From<&'static str> for Prompt {
    fn from(source: &'static str) -> Self {
        Self { path: None, source, includes: &[] }
    }
}
