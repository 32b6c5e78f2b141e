//! Why optimized code hands over to the interpreter. The names appear in `--stats`, traces and reports.

macro_rules! reasons {
    ($($variant:ident $name:literal $help:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Reason {
            $(#[doc = $help] $variant,)*
        }

        impl Reason {
            pub const ALL: &[Reason] = &[$(Reason::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Reason::$variant => $name,)*
                }
            }
        }
    };
}

reasons! {
    NotInt32 "not-int32" "a value that had always been a 32-bit integer was something else";
    NotNumber "not-number" "a value that had always been a number was something else";
    NotString "not-string" "a value that had always been a string was something else";
    NotObject "not-object" "a value that had always been an object was something else";
    WrongType "wrong-type" "a value had a type that this operation had not seen";
    Overflow "overflow" "integer arithmetic gave a fraction, minus zero, or a result beyond 32 bits";
    WrongShape "wrong-shape" "an object had a set of properties that this operation had not seen";
    WrongKey "wrong-key" "a computed property name differed from the one seen before";
    WrongCallee "wrong-callee" "a call reached a function that it had not reached before";
    OutOfBounds "out-of-bounds" "an index was outside its array or string";
    Hole "hole" "an array had no element at an index";
    Uninitialized "uninitialized" "a binding was used before its declaration had run";
    Unreached "unreached" "code ran that had never run before the function was optimized";
    Invalidated "invalidated" "a prototype, global or built-in that had been constant changed during the call";
    Forced "forced" "the setting js.fail-guards failed a guard on purpose";
}
