//! `terrane list`.

use std::io::{self, Write};

use super::{Error, Status, output};
use crate::options::{Key, read_choice};
use crate::registry::Registry;
use crate::scenario::InputError;
use crate::scenario::reference::{Section, sections};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Only this table or model, such as radio or aodv
    name: Option<String>,
    /// Print Markdown, as in the reference of keys
    #[arg(long)]
    markdown: bool,
}

pub(super) fn run(arguments: &Arguments, registry: &Registry) -> Result<Status, Error> {
    let mut sections = sections(registry);
    if let Some(wanted) = &arguments.name {
        let models =
            sections.iter().flat_map(|section| &section.models).flat_map(|(_, models)| models).map(|model| model.name);
        let mut names: Vec<_> =
            sections.iter().map(|section| section.path).filter(|path| !path.is_empty()).chain(models).collect();
        names.sort_unstable();
        names.dedup();
        let wanted = names
            [read_choice(&wanted.as_str().into(), &names).map_err(|problem| InputError::in_flag("list", problem))?];
        sections.retain_mut(|section| {
            section.path == wanted
                || section.models.as_mut().is_some_and(|(_, models)| {
                    models.retain(|model| model.name == wanted);
                    !models.is_empty()
                })
        });
    }
    output(|out| {
        sections
            .iter()
            .try_for_each(|section| if arguments.markdown { markdown(out, section) } else { plain(out, section) })
    })?;
    Ok(Status::Done)
}

fn title(section: &Section) -> String {
    match (section.path, section.repeated) {
        ("", _) => "(top level)".into(),
        (path, false) => format!("[{path}]"),
        (path, true) => format!("[[{path}]]"),
    }
}

/// Its help, with the choices where the help does not name them all.
fn help(key: &Key) -> String {
    let choices: Vec<_> =
        key.schema["enum"].as_array().into_iter().flatten().filter_map(|choice| choice.as_str()).collect();
    match choices.iter().all(|choice| key.help.contains(&format!("`{choice}`"))) {
        true => key.help.clone(),
        false => format!("{} One of `{}`.", key.help, choices.join("`, `")),
    }
}

fn plain(out: &mut dyn Write, section: &Section) -> io::Result<()> {
    let keys = |out: &mut dyn Write, keys: &[Key], indent: &str| {
        keys.iter().try_for_each(|key| {
            let default = if key.default.is_null() { String::new() } else { format!(" = {}", key.default) };
            writeln!(out, "{indent}{}{default}\n{indent}    {}", key.name, help(key))
        })
    };
    writeln!(out, "{}  {}", title(section), section.about)?;
    keys(out, &section.keys, "  ")?;
    for (key, model) in section.models.iter().flat_map(|(key, models)| models.iter().map(move |model| (key, model))) {
        writeln!(out, "  {key} = \"{}\": {}", model.name, model.about)?;
        keys(out, &model.keys, "      ")?;
    }
    writeln!(out)
}

fn markdown(out: &mut dyn Write, section: &Section) -> io::Result<()> {
    let table = |out: &mut dyn Write, keys: &[Key]| {
        if keys.is_empty() {
            return Ok(());
        }
        writeln!(out, "| Key | Default | Meaning |\n| --- | --- | --- |")?;
        for key in keys {
            let default = if key.default.is_null() { String::new() } else { format!("`{}`", key.default) };
            writeln!(out, "| `{}` | {default} | {} |", key.name, help(key).replace('|', "\\|"))?;
        }
        writeln!(out)
    };
    writeln!(out, "## `{}`\n\n{}.\n", title(section), section.about)?;
    table(out, &section.keys)?;
    for (key, model) in section.models.iter().flat_map(|(key, models)| models.iter().map(move |model| (key, model))) {
        writeln!(out, "### `{key} = \"{}\"`\n\n{}.\n", model.name, model.about)?;
        table(out, &model.keys)?;
    }
    Ok(())
}
