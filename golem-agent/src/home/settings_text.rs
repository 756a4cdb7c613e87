//! `golem.toml` as people type it, made into the TOML that they meant, and changed without losing their comments.

use std::{io::Write, path::Path, sync::LazyLock};

use regex::Regex;

use super::{Home, files::Draft, text};
use crate::error::{AtPath, Error, Result};

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is a pattern")
}

static SECTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*\[\s*([A-Za-z][\w .-]*?)\s*\]\s*(#.*)?$"));
static SETTING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*([A-Za-z][\w .-]*?)\s*=\s*(.*)$"));
/// A value, and any comment after it.
static COMMENTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(.*?)(\s+#.*)?$"));
/// In 1,000 the comma may be grouping thousands, so that is left to be refused.
static DECIMAL_COMMA: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^"?(0,[0-9]+|[0-9]+,([0-9]{1,2}|[0-9]{4,}))"?$"#));

fn name(given: &str) -> String {
    given.to_lowercase().replace([' ', '-'], "_")
}

fn value(name: &str, given: &str) -> String {
    let parts = COMMENTED.captures(given).expect("any line matches");
    let (value, comment) = (parts[1].trim(), parts.get(2).map_or("", |comment| comment.as_str()));
    let is_toml = toml::from_str::<toml::Table>(&format!("it = {given}")).is_ok();
    let meant = match value.trim_matches('"').to_lowercase().as_str() {
        "true" => "true".into(),
        "false" => "false".into(),
        _ if DECIMAL_COMMA.is_match(value) => value.trim_matches('"').replace(',', "."),
        _ if is_toml || value.is_empty() => return given.into(),
        "yes" | "on" => "true".into(),
        "no" => "false".into(),
        "off" if name != "model" => "false".into(),
        _ if value.ends_with('%')
            && let Ok(percent) = value.trim_end_matches(['%', ' ']).parse::<f64>() =>
        {
            format!("{:?}", percent / 100.0)
        }
        _ if value.contains(['“', '”', '„']) => value.replace(['“', '”', '„'], "\""),
        _ if value.starts_with(['"', '\'', '[', '{', '#'])
            || value.chars().all(|c| c.is_ascii_digit() || c.is_ascii_punctuation()) =>
        {
            return given.into();
        }
        _ => toml::Value::from(value).to_string(),
    };
    format!("{meant}{comment}")
}

/// Each line stays where it was, so that an error names the right one.
fn tidied(text: &str) -> String {
    let mut in_long_string = false;
    let tidy = |line: &str| {
        let was_in_one = in_long_string;
        in_long_string ^= (line.matches("\"\"\"").count() + line.matches("'''").count()) % 2 == 1;
        match (SECTION.captures(line), SETTING.captures(line)) {
            _ if was_in_one => line.into(),
            _ if line.trim().is_empty() || text::is_fence(line) => String::new(),
            _ if line.trim_start().starts_with(';') => line.replacen(';', "#", 1),
            (Some(parts), _) => format!(
                "[{}]{}",
                name(&parts[1]),
                parts.get(2).map_or(String::new(), |it| format!(" {}", it.as_str()))
            ),
            (_, Some(parts)) => format!("{} = {}", name(&parts[1]), value(&name(&parts[1]), &parts[2])),
            _ => line.to_owned(),
        }
    };
    text.replace("\r\n", "\n").split(['\r', '\n']).map(tidy).collect::<Vec<_>>().join("\n")
}

/// Empty if there is no file.
pub fn read(path: &Path) -> Result<String> {
    Ok(if path.exists() { tidied(&text::read_small(path)?) } else { String::new() })
}

impl Home {
    /// Sets values in one section of `golem.toml`, and leaves the rest.
    pub fn set(
        &self,
        section: &str,
        values: impl IntoIterator<Item = (&'static str, toml_edit::Value)>,
    ) -> Result<()> {
        // It may be a link.
        let path = self.config().canonicalize().unwrap_or_else(|_| self.config());
        let mut file: toml_edit::DocumentMut = read(&path)?.parse().map_err(Error::invalid).at(&path)?;
        let section = file.entry(section).or_insert(toml_edit::table());
        for (name, mut value) in values {
            let comment = section.get(name).and_then(|old| old.as_value()).map(|old| old.decor().clone());
            *value.decor_mut() = comment.unwrap_or_default();
            section[name] = value.into();
        }
        let ends_in_crlf = std::fs::read(&path).is_ok_and(|bytes| bytes.contains(&b'\r'));
        let draft = Draft::new(&path)?;
        draft
            .file()
            .write_all(file.to_string().replace('\n', if ends_in_crlf { "\r\n" } else { "\n" }).as_bytes())
            .at(&path)?;
        draft.replace()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_people_type_is_the_toml_that_they_meant() {
        let typed = "```toml\r[Styx]\rURL\u{a0}= http://x:1/#y # here\rEnabled = True\rttl = “30d”\r[ BUDGET ]\rTop-Up = 0,50\rdaily = \"1,5\"\r; why\ra = off\rb = 40%\r```";
        let meant = "[styx]\nurl = \"http://x:1/#y\"\nenabled = true\nttl = \"30d\"\n[budget]\ntop_up = 0.50\ndaily = 1.5\na = false\nb = 0.4";
        assert_eq!(tidied(typed).parse::<toml::Table>().unwrap(), meant.parse().unwrap());
        assert_eq!(tidied(typed).lines().position(|line| line == "[budget]"), Some(5));
    }

    #[test]
    fn sound_toml_is_left_alone_and_a_comma_that_may_group_thousands_is_not_guessed_at() {
        let sound = "a = \"x # True\" # why\nb = \"\"\"\nKeep This = as is\n\"\"\"\nc = [\n  \"“d”\",\n]\ne = \"off\"\n";
        assert_eq!(tidied(sound), sound);
        assert!(tidied("daily = 1,000").parse::<toml::Table>().is_err());
    }
}
