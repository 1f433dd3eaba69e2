//! Answers questions about a JSON schema: which fields a value has, and of which types.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

/// Schemas are inlined, because many providers refuse `$ref`. Only a recursive type keeps one.
pub(super) fn settings() -> SchemaSettings {
    SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true)
}

/// The schema of `T` as it is written.
pub fn stored<T: JsonSchema>() -> Value {
    settings().for_serialize().into_generator().into_root_schema_for::<T>().to_value()
}

/// The schema of what `T` can be read from.
pub fn read<T: JsonSchema>() -> Value {
    // As a subschema, a recursive type refers to `$defs` and not to the root, so that it can be wrapped.
    let mut generator = settings().into_generator();
    let schema = generator.subschema_for::<T>().to_value();
    with_definitions(schema, &mut generator)
}

pub(super) fn with_definitions(mut schema: Value, generator: &mut SchemaGenerator) -> Value {
    if !generator.definitions().is_empty() {
        schema["$defs"] = generator.take_definitions(true).into();
    }
    schema
}

/// The schema of `{"value": ...}`, for providers that only give structured answers as objects.
pub(super) fn wrapped(mut inner: Value) -> Value {
    let definitions = inner.as_object_mut().and_then(|keywords| keywords.shift_remove("$defs"));
    let mut outer = json!({ "type": "object", "properties": { "value": inner }, "required": ["value"], "additionalProperties": false });
    if let Some(definitions) = definitions {
        outer["$defs"] = definitions;
    }
    outer
}

static ANYTHING: Value = Value::Bool(true);

/// One place in a schema, as all the forms that a value there can take.
#[derive(Clone)]
pub(crate) struct Shape<'a> {
    root: &'a Value,
    forms: Vec<&'a Value>,
}

impl<'a> Shape<'a> {
    pub fn new(root: &'a Value) -> Self {
        Self::any_of(&[root])
    }

    /// A value that fits one of several schemas. References are looked up in the first.
    pub fn any_of(roots: &[&'a Value]) -> Self {
        let first = roots.first().map(|root| Self { root, forms: Vec::new() });
        first.and_then(|first| first.of(roots.iter().copied())).unwrap_or_else(Self::anything)
    }

    pub fn anything() -> Self {
        Self { root: &ANYTHING, forms: vec![&ANYTHING] }
    }

    /// Follows references and spreads out alternatives.
    fn of(&self, schemas: impl IntoIterator<Item = &'a Value>) -> Option<Self> {
        let mut forms: Vec<&Value> = schemas.into_iter().filter(|schema| **schema != false).collect();
        let mut visited = 0;
        while let Some(&form) = forms.get(visited) {
            let target = form["$ref"].as_str().and_then(|path| self.root.pointer(path.strip_prefix('#')?));
            let alternatives = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| form[key].as_array());
            for schema in target.into_iter().chain(alternatives.flatten()) {
                if !forms.iter().any(|known| std::ptr::eq(*known, schema)) {
                    forms.push(schema);
                }
            }
            visited += 1;
        }
        (!forms.is_empty()).then_some(Self { root: self.root, forms })
    }

    /// Whether the schema says nothing of the value, as that of `serde_json::Value` does.
    pub fn is_open(&self) -> bool {
        let limits = ["type", "$ref", "anyOf", "oneOf", "allOf", "enum", "const"];
        self.forms.iter().any(|form| limits.iter().all(|key| form.get(key).is_none()))
    }

    pub fn field(&self, name: &str) -> Option<Self> {
        let found = self.forms.iter().filter_map(|form| {
            let by_pattern = || form["patternProperties"].as_object()?.values().next();
            form["properties"].get(name).or_else(by_pattern).or_else(|| form.get("additionalProperties"))
        });
        self.of(found).or_else(|| self.is_open().then(Self::anything))
    }

    pub fn item(&self, index: usize) -> Option<Self> {
        let found = self.forms.iter().filter_map(|form| form["prefixItems"].get(index).or_else(|| form.get("items")));
        self.of(found).or_else(|| self.is_open().then(Self::anything))
    }

    pub fn field_names(&self) -> impl Iterator<Item = &'a str> {
        let fields = self.forms.iter().filter_map(|form| form["properties"].as_object());
        fields.flat_map(|fields| fields.keys().map(String::as_str))
    }

    /// Whether the schema names this JSON type.
    pub fn names_type(&self, name: &str) -> bool {
        self.forms.iter().any(|form| match &form["type"] {
            Value::Array(types) => types.iter().any(|one| one == name),
            one => one == name,
        })
    }

    /// Undoes three habits of models that change no meaning: JSON inside a string where the schema has no string,
    /// `7.0` for an integer, and `null` for a field that is left out.
    pub fn mend(&self, value: &mut Value) {
        if let Some(text) = value.as_str().filter(|_| !self.names_type("string") && !self.is_open())
            && let Ok(decoded) = serde_json::from_str(text)
        {
            *value = decoded;
        }
        match value {
            Value::Number(number) if number.is_f64() && self.names_type("integer") => {
                // From 2^53 on, a float no longer says which integer was meant.
                let whole = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 2_f64.powi(53));
                whole.inspect(|whole| *number = (*whole as i64).into());
            }
            Value::Array(items) => {
                items
                    .iter_mut()
                    .enumerate()
                    .for_each(|(index, item)| _ = self.item(index).map(|shape| shape.mend(item)));
            }
            Value::Object(fields) => fields.retain(|name, field| {
                self.field(name).is_none_or(|shape| {
                    shape.mend(field);
                    !field.is_null() || shape.names_type("null") || shape.is_open()
                })
            }),
            _ => {}
        }
    }

    /// The plainest value that fits: the first choice, the lowest number, no text, no items.
    pub fn plainest(&self) -> Value {
        if let Some(choice) = self.keyword("const").or_else(|| self.keyword("enum")?.get(0)) {
            return choice.clone();
        }
        let kind = ["null", "boolean", "integer", "number", "string", "array", "object"]
            .into_iter()
            .find(|it| self.names_type(it));
        match kind.unwrap_or("null") {
            "boolean" => false.into(),
            "integer" | "number" => self.keyword("minimum").cloned().unwrap_or(0.into()),
            "string" => "".into(),
            "array" => json!([]),
            "object" => {
                let required = self.keyword("required").and_then(Value::as_array).into_iter().flatten();
                required.filter_map(|name| Some((name.as_str()?, self.field(name.as_str()?)?.plainest()))).collect()
            }
            _ => Value::Null,
        }
    }

    pub fn keyword(&self, key: &str) -> Option<&'a Value> {
        self.forms.iter().find_map(|form| form.get(key))
    }
}
