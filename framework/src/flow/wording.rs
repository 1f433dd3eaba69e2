//! A flow's templates: checked once when it is built, and rendered from state.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior};
use serde_json::Value;

use super::Prompt;
use super::shape::Shape;
use crate::names::suggest;

/// The variables that a template may use, each with its schema.
pub(super) type Scope<'a> = BTreeMap<&'a str, Shape<'a>>;

pub(crate) enum Template {
    /// It uses no variable, so it was rendered once and for all.
    Fixed(String),
    Varying {
        name: String,
        variables: BTreeSet<String>,
    },
}

pub(super) struct Wording {
    templates: Environment<'static>,
    pub files: BTreeSet<(&'static str, &'static str)>,
}

impl Wording {
    pub fn new() -> Self {
        let mut templates = Environment::new();
        // Names are checked when the flow is built. To fail on a field of an empty `Option` would block its session.
        templates.set_undefined_behavior(UndefinedBehavior::Chainable);
        templates.set_auto_escape_callback(|_| AutoEscape::None);
        // Errors go to the log, which must not get the customer's data.
        templates.set_debug(false);
        // An empty field prints as nothing, not as "None".
        templates.set_formatter(
            |out, state, value| {
                if value.is_none() { Ok(()) } else { minijinja::escape_formatter(out, state, value) }
            },
        );
        Self { templates, files: BTreeSet::new() }
    }

    /// Compiles a template and checks its variables. `label` names it if it is no file.
    pub fn add(&mut self, prompt: &Prompt, label: &str, scope: &Scope) -> Result<Template, String> {
        let name = prompt.file.map_or(label, |(_, name)| name);
        let source = prompt.source();
        if prompt.file.is_none() && source.ends_with(".md") && !source.contains(' ') {
            return Err(format!("{name} is the name of a file; write `prompt!({source:?})`"));
        }
        self.register(name, prompt).map_err(|error| error.to_string())?;
        let expanded = prompt.expanded();
        let whole = self.templates.template_from_named_str(name, &expanded).map_err(|error| error.to_string())?;
        let mut variables = BTreeSet::new();
        for path in BTreeSet::from_iter(whole.undeclared_variables(true)) {
            let root = path.split('.').next().unwrap_or_default();
            if scope.contains_key(root) || !self.templates.globals().any(|(global, _)| global == root) {
                check(&path, scope).map_err(|fault| format!("{}: {fault}", prompt.file_with(&path).unwrap_or(name)))?;
                variables.insert(root.to_owned());
            }
        }
        // With no values a template can fail for many reasons, but for these it always will.
        match self.fill(name, BTreeMap::new()) {
            Ok(text) if variables.is_empty() => Ok(Template::Fixed(text)),
            Err(error) if error.kind() == ErrorKind::TemplateNotFound => {
                Err(format!("{name}: only a file can include another"))
            }
            Err(error)
                if variables.is_empty()
                    || matches!(error.kind(), ErrorKind::UnknownFilter | ErrorKind::UnknownTest) =>
            {
                Err(error.to_string())
            }
            _ => Ok(Template::Varying { name: name.into(), variables }),
        }
    }

    fn register(&mut self, name: &str, prompt: &Prompt) -> Result<(), minijinja::Error> {
        self.templates.add_template_owned(name.to_owned(), prompt.source())?;
        self.files.extend(prompt.file);
        let mut files = prompt.includes.iter().filter_map(|(_, included)| Some((included.file?.1, included)));
        files.try_for_each(|(name, included)| self.register(name, included))
    }

    /// Renders a template. Only the variables that it uses are looked up.
    pub fn render<'a>(
        &self,
        template: &'a Template,
        look_up: impl Fn(&str) -> Value,
    ) -> Result<Cow<'a, str>, minijinja::Error> {
        match template {
            Template::Fixed(text) => Ok(text.into()),
            Template::Varying { name, variables } => {
                let values = variables.iter().map(|variable| (variable.as_str(), look_up(variable)));
                self.fill(name, values.collect()).map(Cow::Owned)
            }
        }
    }

    fn fill(&self, name: &str, values: BTreeMap<&str, Value>) -> Result<String, minijinja::Error> {
        Ok(self.templates.get_template(name)?.render(Serde(values))?.trim().into())
    }
}

/// Follows a dotted path such as `NameStep.name.first` through the schemas.
fn check(path: &str, scope: &Scope) -> Result<(), String> {
    let mut names = path.split('.');
    let root = names.next().unwrap_or_default();
    let unknown = || match root {
        "context" => "unknown variable `context`; declare its type with `Flow::context`".into(),
        _ => format!("unknown variable `{root}`{}", suggest(root, scope.keys().copied())),
    };
    let mut shape = scope.get(root).ok_or_else(unknown)?.clone();
    for name in names {
        let unknown = || format!("`{path}` has no field `{name}`{}", suggest(name, shape.field_names()));
        shape = shape.field(name).ok_or_else(unknown)?;
    }
    Ok(())
}
