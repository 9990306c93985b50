//! Reading one table of a scenario: keys are taken from it by type, and whatever is left is a mistake.

use serde_json::{Map, Value};

use super::setting::expected;
use super::{Field, Invalid, Options, Setting, join};

/// The candidate that `given` is probably a misspelling of.
pub(crate) fn nearest<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given: String = given.to_lowercase().chars().take(64).collect();
    let likeness = |candidate: &str| {
        let part = given.len().min(candidate.len()) > 2 && (candidate.contains(&given) || given.contains(candidate));
        strsim::normalized_damerau_levenshtein(&given, candidate).max(if part { 0.5 } else { 0.0 })
    };
    let scored = candidates.into_iter().map(|candidate| (likeness(candidate), candidate));
    scored.filter(|(score, _)| *score >= 0.5).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, candidate)| candidate)
}

pub(crate) struct Table {
    path: String,
    given: Map<String, Value>,
    known: Vec<&'static str>,
    /// What was read, with defaults.
    filled: Map<String, Value>,
}

impl Table {
    /// Null stands for a table that was left out.
    pub fn new(path: impl Into<String>, value: Value) -> Result<Table, Invalid> {
        let path = path.into();
        let given = match value {
            Value::Object(map) => map,
            Value::Null => Map::new(),
            other => return Err(Invalid::new(path, expected("a table of keys", &other))),
        };
        Ok(Table { path, given, known: Vec::new(), filled: Map::new() })
    }

    pub fn is_empty(&self) -> bool {
        self.given.is_empty()
    }

    /// A key that has yet to be taken.
    pub fn peek(&self, key: &str) -> Option<&Value> {
        self.given.get(key)
    }

    /// Gives a key a value unless the scenario does.
    pub fn suggest(&mut self, key: &str, value: Value) {
        self.given.entry(key).or_insert(value);
    }

    /// A problem with one of this table's keys, under its full name.
    pub fn locate(&self, invalid: Invalid) -> Invalid {
        invalid.inside(&self.path)
    }

    pub fn invalid(&self, key: &str, problem: impl Into<String>) -> Invalid {
        self.locate(Invalid::new(key, problem))
    }

    /// Takes one key as it is, without recording it.
    pub fn take(&mut self, key: &'static str) -> Option<Value> {
        self.known.push(key);
        self.given.shift_remove(key)
    }

    /// Takes one key and records it.
    pub fn get<T: Setting>(&mut self, key: &'static str) -> Result<Option<T>, Invalid> {
        let setting =
            Option::<T>::read(&self.take(key).unwrap_or_default()).map_err(|problem| self.invalid(key, problem))?;
        self.record(key, setting.write());
        Ok(setting)
    }

    /// Takes one key whose value must be among `names`, and returns its position there.
    pub fn choose(&mut self, key: &'static str, names: &[&str]) -> Result<Option<usize>, Invalid> {
        let chosen = self.take(key).map(|value| super::read_choice(&value, names));
        chosen.transpose().map_err(|problem| self.invalid(key, problem))
    }

    /// Takes a table inside this one.
    pub fn table(&mut self, key: &'static str) -> Result<Table, Invalid> {
        Table::new(join(&self.path, key), self.take(key).unwrap_or_default())
    }

    /// Takes the keys of `O`, checks their limits and records them.
    pub fn read<O: Options>(&mut self) -> Result<O, Invalid> {
        let mut options = O::default();
        let mut outcome = Ok(());
        options.fields(&mut |Field { key, value, .. }| {
            if let Some(Err(problem)) = self.take(key).map(|given| value.assign(&given))
                && outcome.is_ok()
            {
                outcome = Err(Invalid::new(key, problem));
            }
        });
        outcome.and_then(|()| options.check_limits()).map_err(|invalid| self.locate(invalid))?;
        self.record_all(&mut options);
        Ok(options)
    }

    /// As `read`, with a step that fills in what follows from other keys, or refuses the options.
    pub fn read_with<O: Options, T>(
        &mut self,
        complete: impl FnOnce(&mut O) -> Result<T, Invalid>,
    ) -> Result<(O, T), Invalid> {
        let mut options = self.read()?;
        let completed = complete(&mut options).map_err(|invalid| self.locate(invalid))?;
        self.record_all(&mut options);
        Ok((options, completed))
    }

    /// Records options again, after defaults that follow from other keys were filled in.
    pub fn record_all(&mut self, options: &mut impl Options) {
        options.fields(&mut |field| self.record(field.key, field.value.value()));
    }

    /// Null and empty tables are left out.
    pub fn record(&mut self, key: &str, value: impl Into<Value>) {
        match value.into() {
            value if value.is_null() || value.as_object().is_some_and(Map::is_empty) => self.filled.shift_remove(key),
            value => self.filled.insert(key.into(), value),
        };
    }

    /// Removes the keys that `owner` finds an owner for, and returns a warning for each. This is for keys of other
    /// models of the same family, which stay in a file when one key switches the model.
    pub fn discard_foreign(&mut self, model: &str, owner: impl Fn(&str) -> Option<&'static str>) -> Vec<Invalid> {
        let mut warnings = Vec::new();
        self.given.retain(|key, _| {
            let Some(owner) = owner(key) else { return true };
            let problem = format!("it has no effect with {model}; it is an option of {owner}");
            warnings.push(Invalid::new(join(&self.path, key), problem));
            false
        });
        warnings
    }

    /// Fails on the first key that nothing took and that is not among those to be taken `later`.
    pub fn reject_unknown(&self, later: &[&'static str]) -> Result<(), Invalid> {
        let Some(key) = self.given.keys().find(|key| !later.contains(&key.as_str())) else { return Ok(()) };
        let known = [&self.known, later].concat();
        let remedy = match nearest(key, known.iter().copied()) {
            Some(known) => format!("did you mean `{known}`?"),
            None => format!("the keys here are {}", known.join(", ")),
        };
        Err(self.invalid(key, format!("unknown key; {remedy}")))
    }

    /// The table with every default filled in.
    pub fn finish(self) -> Result<Value, Invalid> {
        self.reject_unknown(&[])?;
        Ok(Value::Object(self.filled))
    }

    /// Finishes a table that was taken from this one, and records it.
    pub fn close(&mut self, table: Table) -> Result<(), Invalid> {
        let key = table.path.rsplit('.').next().unwrap_or_default().to_owned();
        self.record(&key, table.finish()?);
        Ok(())
    }

    /// Takes a list of tables, reads each with `read` and records them.
    pub fn list<T>(
        &mut self,
        key: &'static str,
        mut read: impl FnMut(usize, &mut Table) -> Result<T, Invalid>,
    ) -> Result<Vec<T>, Invalid> {
        let path = join(&self.path, key);
        let items = match self.take(key) {
            Some(Value::Array(items)) => items,
            Some(other) => {
                return Err(Invalid::new(&path, expected(&format!("tables, each under [[{path}]]"), &other)));
            }
            None => return Ok(Vec::new()),
        };
        let read_item = |(index, item)| {
            let mut table = Table::new(format!("{path}.{index}"), item)?;
            Ok((read(index, &mut table)?, table.finish()?))
        };
        let (items, filled): (Vec<T>, Vec<Value>) =
            items.into_iter().enumerate().map(read_item).collect::<Result<_, _>>()?;
        self.record(key, (!filled.is_empty()).then_some(filled));
        Ok(items)
    }

    /// The value of a key that has no default. A misspelling of it is the likelier fault, so that is reported first.
    pub fn require<T>(&self, key: &str, value: Option<T>, example: &str) -> Result<T, Invalid> {
        value.ok_or_else(|| match self.given.keys().find(|given| nearest(given, [key]).is_some()) {
            Some(given) => self.invalid(given, format!("unknown key; did you mean `{key}`?")),
            None => self.invalid(key, format!("it is missing; add a line such as {key} = {example}")),
        })
    }

    /// Takes a table that holds the keys of `O` and nothing else.
    pub fn section<O: Options>(&mut self, key: &'static str) -> Result<O, Invalid> {
        self.section_with(key, |_| Ok(())).map(|(options, ())| options)
    }

    /// As `section`, with a step that completes the options.
    pub fn section_with<O: Options, T>(
        &mut self,
        key: &'static str,
        complete: impl FnOnce(&mut O) -> Result<T, Invalid>,
    ) -> Result<(O, T), Invalid> {
        let mut table = self.table(key)?;
        table.reject_unknown(&super::keys::<O>().iter().map(|key| key.name).collect::<Vec<_>>())?;
        let read = table.read_with(complete)?;
        self.close(table)?;
        Ok(read)
    }
}
