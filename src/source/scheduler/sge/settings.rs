//! The `name value` lines in which `qconf` shows any of its objects.

/// The settings of one object, or of several in a row.
pub struct Settings(Vec<Setting>);

struct Setting {
    name: String,
    value: String,
}

impl Settings {
    pub fn parse(text: &str) -> Self {
        Self(settings(text))
    }

    /// Splits `text` into objects, each of which starts with the setting `first`.
    pub fn objects(text: &str, first: &str) -> Vec<Self> {
        let mut objects = Vec::new();

        for setting in settings(text) {
            if setting.name == first {
                objects.push(Self(Vec::new()));
            }
            if let Some(Self(object)) = objects.last_mut() {
                object.push(setting);
            }
        }
        objects
    }

    /// The value of a setting, or the empty string.
    pub fn get(&self, name: &str) -> &str {
        let setting = self.0.iter().find(|setting| setting.name == name);
        setting.map_or("", |setting| &setting.value)
    }

    /// A count, of which 0 stands for none.
    pub fn count(&self, name: &str) -> Option<u32> {
        self.get(name).parse().ok().filter(|&count| count > 0)
    }

    /// A queue's setting can go on with values for some hosts, as in `a,[host=b],[@group=c]`.
    pub fn has_overrides(&self, name: &str) -> bool {
        self.get(name).contains('[')
    }

    /// The value for the hosts that no override names.
    pub fn default_value(&self, name: &str) -> &str {
        self.values(name).next().unwrap_or_default()
    }

    /// The default value, and then that of each override.
    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        let mut parts = self.get(name).split('[');
        let default = parts.next();
        let overrides = parts.filter_map(|part| Some(part.split_once('=')?.1));

        default
            .into_iter()
            .chain(overrides)
            .map(|value| value.trim_matches([',', ' ', ']']))
    }
}

/// A line that ends in a backslash continues on the next.
fn settings(text: &str) -> Vec<Setting> {
    text.replace("\\\n", "")
        .lines()
        .filter_map(|line| line.split_once(char::is_whitespace))
        .map(|(name, value)| Setting {
            name: name.to_owned(),
            value: value.trim().to_owned(),
        })
        .collect()
}

/// The items of a list, which commas or spaces separate, and which reads `NONE` if it is empty.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ' '])
        .filter(|item| !item.is_empty() && !item.eq_ignore_ascii_case("none"))
}
