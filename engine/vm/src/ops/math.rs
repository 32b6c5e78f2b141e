//! The pure functions of `Math`. Built-ins and compiled code call the same ones, so tiers agree to the last bit, and
//! since none comes from the system's library, so do machines.

macro_rules! unary_functions {
    ($($name:ident = $body:expr;)*) => {
        $(
            #[inline]
            pub extern "C" fn $name(x: f64) -> f64 {
                $body(x)
            }
        )*

        /// The function of one number that `Math` has under `name`.
        pub fn unary(name: &str) -> Option<extern "C" fn(f64) -> f64> {
            match name {
                $(stringify!($name) => Some($name),)*
                _ => None,
            }
        }
    };
}

unary_functions! {
    abs = f64::abs;
    acos = libm::acos;
    acosh = |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) };
    asin = libm::asin;
    asinh = libm::asinh;
    atan = libm::atan;
    atanh = libm::atanh;
    cbrt = libm::cbrt;
    ceil = |x: f64| -floor(-x);
    cos = libm::cos;
    cosh = libm::cosh;
    // The library is one unit in the last place above `Math.E`.
    exp = |x| if x == 1.0 { std::f64::consts::E } else { libm::exp(x) };
    expm1 = libm::expm1;
    f16round = |x| from_float16(to_float16(x));
    floor = |x: f64| if trunc(x) > x { trunc(x) - 1.0 } else { trunc(x) };
    fround = |x| f64::from(x as f32);
    log = libm::log;
    log10 = libm::log10;
    log1p = libm::log1p;
    log2 = libm::log2;
    round = round_half_up;
    sign = |x: f64| if x == 0.0 { x } else { x.signum() };
    sin = libm::sin;
    sinh = libm::sinh;
    sqrt = f64::sqrt;
    tan = libm::tan;
    tanh = libm::tanh;
    // Without SSE4.1, which the build cannot assume, `f64::trunc` is a call. From 2^52 on, every double is an integer.
    trunc = |x: f64| if x.abs() < 4_503_599_627_370_496.0 { (super::truncate(x) as f64).copysign(x) } else { x };
}

pub extern "C" fn atan2(y: f64, x: f64) -> f64 {
    libm::atan2(y, x)
}

#[inline]
fn round_half_up(x: f64) -> f64 {
    let above = ceil(x);
    if above - 0.5 > x { above - 1.0 } else { above }
}

#[inline(never)]
pub(crate) fn from_float16(x: half::f16) -> f64 {
    x.to_f64_const()
}

/// The nearest half-precision number.
#[inline(never)]
pub(crate) fn to_float16(x: f64) -> half::f16 {
    // The library looks only at the high 32 bits, so the rest are folded into one that breaks ties.
    let sticky = u64::from(x.to_bits() as u32 != 0) << 32;
    half::f16::from_f64_const(f64::from_bits(x.to_bits() | sticky))
}
