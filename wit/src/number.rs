//! Exact decimal numbers. No value passes through a float.

use std::{cmp::Ordering, fmt, str::FromStr};

use bigdecimal::BigDecimal;

/// Keeps `1e999999999` from being written out. Terraform itself holds about 154 digits.
const MAX_DIGITS: usize = 4096;

/// A number in canonical form, so that equal numbers compare and hash alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Number(Form);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Form {
    Small(i64),
    /// Plain decimal text, for all that is not an `i64`.
    Decimal(Box<str>),
}

impl Number {
    pub fn as_i64(&self) -> Option<i64> {
        match self.0 {
            Form::Small(small) => Some(small),
            Form::Decimal(_) => None,
        }
    }

    pub fn is_integer(&self) -> bool {
        !matches!(&self.0, Form::Decimal(text) if text.contains('.'))
    }

    fn exact(&self) -> BigDecimal {
        match &self.0 {
            Form::Small(small) => BigDecimal::from(*small),
            Form::Decimal(text) => text.parse().expect("canonical text parses"),
        }
    }
}

impl From<i64> for Number {
    fn from(small: i64) -> Self {
        Number(Form::Small(small))
    }
}

impl FromStr for Number {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Ok(small) = text.parse() {
            return Ok(Number(Form::Small(small)));
        }
        let too_long = || format!("a number may have at most {MAX_DIGITS} digits");
        if text.len() > MAX_DIGITS + 2 {
            return Err(too_long());
        }
        let exact = BigDecimal::from_str(text).map_err(|_| format!("{text:?} is not a finite number"))?;
        let scale = exact.fractional_digit_count();
        if scale.unsigned_abs() > MAX_DIGITS as u64 || exact.digits() as i64 - scale > MAX_DIGITS as i64 {
            return Err(too_long());
        }
        let plain = exact.normalized().to_plain_string();
        Ok(Number(plain.parse().map_or_else(|_| Form::Decimal(plain.into()), Form::Small)))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Form::Small(small) => small.fmt(out),
            Form::Decimal(text) => text.fmt(out),
        }
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Form::Small(left), Form::Small(right)) => left.cmp(right),
            _ => self.exact().cmp(&other.exact()),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_number_share_a_form() {
        for (written, canonical) in [
            ("1.0", "1"),
            ("1e3", "1000"),
            ("-0.0", "0"),
            ("0.10", "0.1"),
            ("25E-4", "0.0025"),
            ("18446744073709551617", "18446744073709551617"),
            ("1.8446744073709551617e19", "18446744073709551617"),
        ] {
            assert_eq!(written.parse::<Number>(), canonical.parse());
            assert_eq!(written.parse::<Number>().unwrap().to_string(), canonical);
        }
    }

    #[test]
    fn endless_numbers_are_refused() {
        for written in ["1e999999999", "1e-999999999", "NaN", "inf", ""] {
            assert!(written.parse::<Number>().is_err(), "{written}");
        }
    }
}
