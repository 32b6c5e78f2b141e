//! The JSON parser.
//!
//! The members of open arrays and objects wait on one stack, so that each is allocated once and at its final size.
//! Objects under the same key tend to have the same keys, so the parser expects the shape that it last made there:
//! while the text agrees, keys need no hashing and the shape no lookup.

use std::ops::Range;

use tierup_vm::{
    Attributes, Chars, JsResult, JsString, Kind, List, Object, PropertyKey, Shape, StringBuilder, Throw, Value, Vm,
};

/// How many places remember a shape.
const PLACES: usize = 64;
/// Objects with more members are probably maps, and are not given a shape in advance.
const MAX_SHAPED_MEMBERS: usize = 64;
/// A longer string is a slice of the text, which it then keeps alive.
const MAX_COPIED_LENGTH: usize = 256;

/// A code unit of either width.
pub(super) trait Unit: Copy + Into<u32> {
    fn chars(units: &[Self]) -> Chars<'_>;

    /// How many units at the start can stand in a JSON string as they are.
    fn plain_prefix(units: &[Self]) -> usize;
}

#[inline(always)]
fn is_plain(unit: u32) -> bool {
    unit >= 0x20 && unit != 0x22 && unit != 0x5C
}

impl Unit for u8 {
    #[inline(always)]
    fn chars(units: &[u8]) -> Chars<'_> {
        Chars::Latin1(units)
    }

    #[inline]
    fn plain_prefix(units: &[u8]) -> usize {
        const ONES: u64 = u64::MAX / 255;
        // Sets the top bit of the lowest byte that is below `bound`, and of no byte under that one.
        let below = |word: u64, bound: u64| word.wrapping_sub(ONES * bound) & !word & (ONES * 0x80);
        let (words, rest) = units.as_chunks();
        for (index, &bytes) in words.iter().enumerate() {
            let word = u64::from_le_bytes(bytes);
            let special = below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5C), 1);
            if special != 0 {
                return 8 * index + special.trailing_zeros() as usize / 8;
            }
        }
        8 * words.len() + rest.iter().take_while(|&&unit| is_plain(unit.into())).count()
    }
}

impl Unit for u16 {
    #[inline(always)]
    fn chars(units: &[u16]) -> Chars<'_> {
        Chars::Utf16(units)
    }

    /// Stops at surrogates too, since a lone one is written as an escape.
    #[inline]
    fn plain_prefix(units: &[u16]) -> usize {
        units.iter().take_while(|&&unit| is_plain(unit.into()) && unit & 0xF800 != 0xD800).count()
    }
}

pub(super) fn is_space(unit: u32) -> bool {
    matches!(unit, 0x20 | 9 | 10 | 13)
}

pub fn parse(vm: &mut Vm, text: JsString) -> JsResult<Value> {
    parse_text::<false>(vm, text).map(|(value, _)| value)
}

/// The value and its record. A record is an array of a value and its source: the text of a primitive, or an object
/// with the record of each member.
pub(super) fn parse_with_record(vm: &mut Vm, text: JsString) -> JsResult<(Value, Value)> {
    parse_text::<true>(vm, text)
}

fn parse_text<const RECORDS: bool>(vm: &mut Vm, text: JsString) -> JsResult<(Value, Value)> {
    match text.chars() {
        Chars::Latin1(units) => Parser::<_, RECORDS>::run(vm, text, units),
        Chars::Utf16(units) => Parser::<_, RECORDS>::run(vm, text, units),
    }
}

/// It lives on the native stack, where the collector sees its shapes.
struct Parser<'a, U, const RECORDS: bool> {
    vm: &'a mut Vm,
    text: JsString,
    units: &'a [U],
    position: usize,
    values: List,
    keys: List,
    shapes: [Option<Shape>; PLACES],
    /// With `RECORDS`: the record of the value that was just parsed.
    record: Value,
    unescaped: StringBuilder,
}

impl<'a, U: Unit, const RECORDS: bool> Parser<'a, U, RECORDS> {
    fn run(vm: &'a mut Vm, text: JsString, units: &'a [U]) -> JsResult<(Value, Value)> {
        let (values, keys, unescaped) = Default::default();
        let (shapes, record) = ([None; PLACES], Value::UNDEFINED);
        let mut parser = Self { vm, text, units, position: 0, values, keys, shapes, record, unescaped };
        let value = parser.value(0)?;
        parser.skip_space();
        if parser.position < units.len() {
            return Err(parser.error("Unexpected non-whitespace character after JSON"));
        }
        Ok((value, parser.record))
    }

    /// The next unit if it is ASCII. The end gives 0.
    #[inline(always)]
    fn peek(&self) -> u8 {
        self.units.get(self.position).map_or(0, |&unit| unit.into().min(0xFF) as u8)
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        // Not `position += usize::from(found)`: once that is inlined into a branch, Rust 1.95 drops the comparison that
        // the sum needs (its `SimplifyComparisonIntegral` pass).
        if self.peek() != byte {
            return false;
        }
        self.position += 1;
        true
    }

    #[inline(always)]
    fn skip_space(&mut self) {
        while self.peek() <= b' ' && is_space(self.peek().into()) {
            self.position += 1;
        }
    }

    #[inline(always)]
    fn eat_token(&mut self, byte: u8) -> bool {
        self.skip_space();
        self.eat(byte)
    }

    #[cold]
    fn error(&mut self, problem: &str) -> Throw {
        let (position, before) = (self.position, &self.units[..self.position]);
        let lines = before.split(|&unit| unit.into() == u32::from(b'\n'));
        let (line, column) = lines.fold((0, 0), |(count, _), line| (count + 1, line.len() + 1));
        self.vm.syntax_error(format!("{problem} at position {position} (line {line} column {column})"))
    }

    #[cold]
    fn unexpected(&mut self) -> Throw {
        let Some(token) = self.units.get(self.position..=self.position).map(U::chars) else {
            return self.vm.syntax_error("Unexpected end of JSON input");
        };
        // These come from passing something that is not a string.
        let whole = U::chars(self.units);
        if ["undefined", "NaN", "Infinity", "[object Object]"]
            .iter()
            .any(|text| whole == Chars::Latin1(text.as_bytes()))
        {
            return self.vm.syntax_error(format!("\"{whole}\" is not valid JSON"));
        }
        let shown = match self.units.len() {
            length @ ..=40 => 0..length,
            length => self.position.saturating_sub(10)..length.min(self.position + 10),
        };
        let dots = |is_cut| if is_cut { "..." } else { "" };
        let (before, after) = (dots(shown.start > 0), dots(shown.end < self.units.len()));
        let context = U::chars(&self.units[shown]);
        self.vm.syntax_error(format!("Unexpected token '{token}', {before}\"{context}\"{after} is not valid JSON"))
    }

    /// `place` stands for the key that the value is under.
    #[inline(always)]
    fn value(&mut self, place: usize) -> JsResult<Value> {
        self.skip_space();
        let start = self.position;
        let value = match self.peek() {
            b'"' => self.string()?,
            b'{' => return self.object(place),
            b'[' => return self.array(place),
            b'-' | b'0'..=b'9' => self.number()?,
            b't' => self.word(b"true", Value::TRUE)?,
            b'f' => self.word(b"false", Value::FALSE)?,
            b'n' => self.word(b"null", Value::NULL)?,
            _ => return Err(self.unexpected()),
        };
        let source = RECORDS.then(|| self.text.substring(self.vm, start..self.position).into());
        Ok(self.recorded(value, source))
    }

    #[inline(always)]
    fn recorded(&mut self, value: Value, source: Option<Value>) -> Value {
        if let Some(source) = source {
            self.record = Object::new_array(self.vm, &[value, source]).into();
        }
        value
    }

    #[inline]
    fn word(&mut self, word: &[u8], value: Value) -> JsResult<Value> {
        if word.iter().all(|&letter| self.eat(letter)) { Ok(value) } else { Err(self.unexpected()) }
    }

    /// Skips one or more digits, and adds them to `total`, which may wrap.
    #[inline(always)]
    fn digits(&mut self, total: &mut u64, missing: &str) -> JsResult<usize> {
        let start = self.position;
        while let digit @ b'0'..=b'9' = self.peek() {
            *total = total.wrapping_mul(10).wrapping_add((digit - b'0').into());
            self.position += 1;
        }
        if self.position > start { Ok(self.position - start) } else { Err(self.error(missing)) }
    }

    fn number(&mut self) -> JsResult<Value> {
        const POWERS: [f64; 16] =
            [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
        let (start, negative, mut mantissa) = (self.position, self.eat(b'-'), 0);
        let whole = if self.eat(b'0') { 1 } else { self.digits(&mut mantissa, "No number after minus sign in JSON")? };
        let fraction =
            if self.eat(b'.') { self.digits(&mut mantissa, "Unterminated fractional number in JSON")? } else { 0 };
        if self.peek() | 0x20 == b'e' {
            self.position += 1;
            self.position += usize::from(matches!(self.peek(), b'+' | b'-'));
            self.digits(&mut 0, "Exponent part is missing a number in JSON")?;
        } else if fraction == 0 && whole < 10 && !negative {
            return Ok(Value::int32(mantissa as i32));
        } else if whole + fraction < POWERS.len() {
            // Both numbers are exact, so their quotient is correctly rounded.
            let magnitude = mantissa as i64 as f64 / POWERS[fraction];
            return Ok(Value::number(if negative { -magnitude } else { magnitude }));
        }
        let text: smallvec::SmallVec<[u8; 32]> =
            self.units[start..self.position].iter().map(|&unit| unit.into() as u8).collect();
        Ok(Value::number(fast_float2::parse(text).unwrap_or(f64::NAN)))
    }

    #[inline(always)]
    fn plain_run(&mut self) -> Range<usize> {
        let start = self.position;
        self.position += U::plain_prefix(&self.units[start..]);
        start..self.position
    }

    /// Reads a string. Gives where it is in the text, or nothing if it had to be put in `unescaped`.
    #[inline(always)]
    fn scan_string(&mut self) -> JsResult<Option<Range<usize>>> {
        self.position += 1;
        let run = self.plain_run();
        if self.eat(b'"') { Ok(Some(run)) } else { self.unescape(run).map(|()| None) }
    }

    #[inline(never)]
    fn unescape(&mut self, mut run: Range<usize>) -> JsResult<()> {
        self.unescaped.truncate(0);
        loop {
            self.unescaped.push_chars(U::chars(&self.units[run]));
            let unit = match self.peek() {
                _ if self.position == self.units.len() => return Err(self.error("Unterminated string in JSON")),
                ..0x20 => return Err(self.error("Bad control character in string literal in JSON")),
                b'"' => break,
                b'\\' => self.escape()?,
                _ => self.units[self.position].into() as u16,
            };
            self.unescaped.push_unit(unit);
            self.position += 1;
            run = self.plain_run();
        }
        self.position += 1;
        Ok(())
    }

    /// Reads an escape, and stops on its last unit.
    fn escape(&mut self) -> JsResult<u16> {
        self.position += 1;
        Ok(match self.peek() {
            byte @ (b'"' | b'\\' | b'/') => byte.into(),
            b'b' => 8,
            b'f' => 12,
            b'n' => 10,
            b'r' => 13,
            b't' => 9,
            b'u' => (0..4).try_fold(0, |unit, _| {
                self.position += 1;
                let digit = char::from(self.peek()).to_digit(16);
                digit.map(|digit| unit << 4 | digit as u16).ok_or_else(|| self.error("Bad Unicode escape in JSON"))
            })?,
            _ => return Err(self.error("Bad escaped character in JSON")),
        })
    }

    fn string(&mut self) -> JsResult<Value> {
        let string = match self.scan_string()? {
            Some(range) if range.len() > MAX_COPIED_LENGTH => self.text.substring(self.vm, range),
            Some(range) => JsString::new(self.vm, U::chars(&self.units[range])),
            None => JsString::new(self.vm, self.unescaped.chars()),
        };
        Ok(string.into())
    }

    #[inline(always)]
    fn key(&mut self, expected: Option<PropertyKey>) -> JsResult<PropertyKey> {
        self.skip_space();
        if self.peek() != b'"' {
            let before = self.units[..self.position].iter().map(|&unit| unit.into()).rfind(|&unit| !is_space(unit));
            return Err(self.error(match before == Some(b'{'.into()) {
                true => "Expected property name or '}' in JSON",
                false => "Expected double-quoted property name in JSON",
            }));
        }
        let chars = self.scan_string()?.map_or_else(|| self.unescaped.chars(), |range| U::chars(&self.units[range]));
        let agreed = expected.filter(|key| key.as_string().is_some_and(|name| name.chars() == chars));
        Ok(agreed.unwrap_or_else(|| PropertyKey::from_chars(self.vm, chars)))
    }

    /// After a member: whether another follows.
    #[inline(always)]
    fn has_more(&mut self, close: u8, otherwise: &str) -> JsResult<bool> {
        self.vm.check_stack()?;
        let more = self.eat_token(b',');
        if more || self.eat(close) { Ok(more) } else { Err(self.error(otherwise)) }
    }

    #[inline(never)]
    fn array(&mut self, place: usize) -> JsResult<Value> {
        self.vm.check_stack()?;
        self.position += 1;
        let (base, records) = (self.values.len(), RECORDS.then(|| Object::new_array(self.vm, &[])));
        let mut more = !self.eat_token(b']');
        while more {
            let value = self.value(place)?;
            self.values.push(self.vm, value);
            records.map(|records| records.append(self.vm, self.record)).transpose()?;
            more = self.has_more(b']', "Expected ',' or ']' after array element in JSON")?;
        }
        let array = Object::new_array(self.vm, &self.values[base..]);
        self.values.truncate(base);
        Ok(self.recorded(array.into(), records.map(Value::from)))
    }

    #[inline(never)]
    fn object(&mut self, place: usize) -> JsResult<Value> {
        self.vm.check_stack()?;
        self.position += 1;
        let (base, key_base, records) = (self.values.len(), self.keys.len(), RECORDS.then(|| Object::new(self.vm)));
        let mut expected = self.shapes[place];
        let mut expected_keys = expected.into_iter().flat_map(Shape::properties).map(|(_, key, _)| key);
        let mut more = !self.eat_token(b'}');
        while more {
            let guess = expected_keys.next();
            let key = self.key(guess)?;
            expected = expected.filter(|_| guess == Some(key));
            self.keys.push(self.vm, key.raw());
            if !self.eat_token(b':') {
                return Err(self.error("Expected ':' after property name in JSON"));
            }
            let value = self.value(key.hash_code() as usize % PLACES)?;
            self.values.push(self.vm, value);
            records.inspect(|&records| crate::object::put_computed(self.vm, records, key, self.record));
            more = self.has_more(b'}', "Expected ',' or '}' after property value in JSON")?;
        }
        let (keys, values) = (&self.keys[key_base..], &self.values[base..]);
        let shape = expected.filter(|shape| shape.slot_count() == keys.len()).or_else(|| shape_for(self.vm, keys));
        let object = shape.map_or_else(|| Object::new(self.vm), |shape| Object::with_values(self.vm, shape, values));
        if shape.is_none() {
            let members = keys.iter().map(|&key| PropertyKey::from_raw(key)).zip(values);
            members.for_each(|(key, &value)| crate::object::put_computed(self.vm, object, key, value));
        }
        self.shapes[place] = shape;
        self.keys.truncate(key_base);
        self.values.truncate(base);
        Ok(self.recorded(object.into(), records.map(Value::from)))
    }
}

/// The shared shape with these keys, if they are few, distinct, and not indices.
fn shape_for(vm: &Vm, keys: &[Value]) -> Option<Shape> {
    let capacity = Some(keys.len()).filter(|&count| count <= MAX_SHAPED_MEMBERS)? as u8;
    let prototype = vm.realm().object_shape().prototype;
    // These are the roots of object literals, so that code sees one shape for both.
    let root =
        Shape::root(vm, Kind::Object, prototype, if capacity == 0 { Object::DEFAULT_CAPACITY } else { capacity });
    keys.iter().map(|&key| PropertyKey::from_raw(key)).try_fold(root, |shape, key| {
        (key.as_index().is_none() && shape.find(key).is_none()).then(|| shape.child_for(vm, key, Attributes::PLAIN))?
    })
}
