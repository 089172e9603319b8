//! One step on the way to a host, and the gateway that `ProxyJump` puts before it.

use super::check_destination;

/// A host or a gateway to log in to.
#[derive(Debug, Clone, PartialEq)]
pub struct Hop {
    pub destination: String,
    /// It is kept apart, as ssh takes no port in a destination before 7.7.
    pub port: Option<String>,
    /// The gateways to reach it by, if they are not those of its own configuration.
    pub through: Option<String>,
}

/// What the tokens of a `ProxyJump` stand for. All are those of the host behind the gateways.
pub struct Tokens<'a> {
    /// The name that ssh was given, with any user and port.
    pub destination: &'a str,
    pub hostname: &'a str,
    pub host_key_alias: Option<&'a str>,
    pub port: &'a str,
    pub user: &'a str,
}

impl Hop {
    pub fn to(destination: &str) -> Self {
        Self {
            destination: destination.to_owned(),
            port: None,
            through: None,
        }
    }

    /// The gateway next to the host, from `jumps` as `ssh -G` prints them.
    ///
    /// `None` if only ssh can tell which that is. It passes them through a shell, so `$USER@gate`
    /// works there.
    pub fn last_of(jumps: &str, tokens: &Tokens) -> Option<Self> {
        let (earlier, last) = match jumps.rsplit_once(',') {
            Some((earlier, last)) => (Some(tokens.expand(earlier)?), last),
            None => (None, jumps),
        };
        if let Some(earlier) = &earlier {
            check_destination(earlier).ok()?;
        }

        let address = Address::parse(last);
        let destination = match address.user {
            Some(user) => tokens.expand(&format!("{user}@{}", address.host))?,
            None => tokens.expand(address.host)?,
        };
        check_destination(&destination).ok()?;

        Some(Self {
            destination,
            port: address.port.map(str::to_owned),
            through: earlier,
        })
    }
}

impl Tokens<'_> {
    /// `None` if `text` has a token that is not known here.
    fn expand(&self, text: &str) -> Option<String> {
        let mut expanded = String::new();
        let mut characters = text.chars();

        while let Some(character) = characters.next() {
            match character {
                '%' => expanded.push_str(self.value(characters.next()?)?),
                _ => expanded.push(character),
            }
        }
        Some(expanded)
    }

    fn value(&self, token: char) -> Option<&str> {
        match token {
            '%' => Some("%"),
            'h' => Some(self.hostname),
            'k' => Some(self.host_key_alias.unwrap_or(self.alias())),
            'n' => Some(self.alias()),
            'p' => Some(self.port),
            'r' => Some(self.user),
            _ => None,
        }
    }

    fn alias(&self) -> &str {
        match self.destination.strip_prefix("ssh://") {
            Some(address) => Address::parse(address).host,
            None => split_user(self.destination).1,
        }
    }
}

/// `[user@]host[:port]`, where a numeric host is in brackets.
struct Address<'a> {
    user: Option<&'a str>,
    host: &'a str,
    port: Option<&'a str>,
}

impl<'a> Address<'a> {
    fn parse(text: &'a str) -> Self {
        let (user, rest) = split_user(text);
        let (host, port) = match rest.rsplit_once(':') {
            Some((host, port)) if !rest.ends_with(']') => (host, Some(port)),
            _ => (rest, None),
        };

        Self {
            user,
            host: host.trim_matches(['[', ']']),
            port,
        }
    }
}

/// A user's name may itself hold an `@`.
fn split_user(text: &str) -> (Option<&str>, &str) {
    match text.rsplit_once('@') {
        Some((user, rest)) => (Some(user), rest),
        None => (None, text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKENS: Tokens = Tokens {
        destination: "me@big",
        hostname: "big.example.edu",
        host_key_alias: None,
        port: "2200",
        user: "me",
    };

    fn gateway(jumps: &str) -> Hop {
        Hop::last_of(jumps, &TOKENS).unwrap()
    }

    #[test]
    fn the_last_jump_is_the_gateway() {
        let hop = gateway("outer,me@inner:2222");

        assert_eq!(hop.destination, "me@inner");
        assert_eq!(hop.port.as_deref(), Some("2222"));
        assert_eq!(hop.through.as_deref(), Some("outer"));
    }

    #[test]
    fn a_numeric_gateway_loses_its_brackets() {
        assert_eq!(gateway("[192.0.2.1]"), Hop::to("192.0.2.1"));
        assert_eq!(gateway("me@[2001:db8::1]"), Hop::to("me@2001:db8::1"));
        assert_eq!(gateway("[2001:db8::1]:22").port.as_deref(), Some("22"));
    }

    #[test]
    fn tokens_stand_for_the_host_in_every_jump() {
        let hop = gateway("%r@outer,%r%%%p@%n.%k.%h");

        assert_eq!(hop.destination, "me%2200@big.big.big.example.edu");
        assert_eq!(hop.through.as_deref(), Some("me@outer"));

        let by_uri = Tokens {
            destination: "ssh://me@big:2200",
            host_key_alias: Some("keyed"),
            ..TOKENS
        };
        assert_eq!(Hop::last_of("%n-%k", &by_uri), Some(Hop::to("big-keyed")));
    }

    #[test]
    fn a_jump_that_needs_a_shell_or_has_an_unknown_token_is_left_to_ssh() {
        for jumps in ["$USER@gate", "$USER@outer,inner", "%z@gate", "gate%"] {
            assert_eq!(Hop::last_of(jumps, &TOKENS), None, "{jumps}");
        }
    }
}
