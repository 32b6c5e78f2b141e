// Ties round away from zero, on the exact value of the double.
print((2.5).toFixed(0), (1.005).toFixed(2), (-0.0001).toFixed(2), (1e21).toFixed(1), (0.5).toFixed(20));
print((2.5).toPrecision(1), (1.45).toPrecision(2), (99.95).toPrecision(3), (999.5).toPrecision(3), (0).toPrecision(3));
print((0.000001234).toPrecision(2), (0.0000001234).toPrecision(2), (123456).toPrecision(6), (-123456).toPrecision(5));
print((1.25).toExponential(1), (1200).toExponential(), (0.00012).toExponential(), (0).toExponential(), (5e-324).toExponential(2));
print((1352953375317.1562).toExponential());
print((255.5).toString(16), (-0.1).toString(3), (2 ** 53).toString(36), (269590793643146750).toString(3), NaN.toString(2));
for (const number of [1234567.891, 999.9995, 1.0005, -0.0004, 0.0005, 1e21, 1000, 443156498717144.1, -Infinity]) {
  print(number.toLocaleString());
}
print((-1234567n).toLocaleString(), (2n ** 70n).toString(36), BigInt.asIntN(65, 2n ** 64n), BigInt.asUintN(64, -1n));

print(parseInt("  -0x1Fg"), parseInt("12", 37), parseInt(1e21), parseInt("9".repeat(400)), parseInt("0".repeat(2000) + "7"));
print(parseInt("9007199254740993"), parseInt("\u2003101\u20ac", 2), 1 / parseInt("-0"));
print(parseFloat("1e3e"), parseFloat(".5.5"), parseFloat("-Infinityx"), parseFloat("inf"), parseFloat("+-1"), parseFloat("1e"));

print(Math.sumPrecise([1e308, 1e308, -1e308, 0.1, -1e308]), Math.sumPrecise([2 ** 53, 1, 5e-324]), 1 / Math.sumPrecise([]));
print(Math.round(0.49999999999999994), 1 / Math.round(-0.5), 1 / Math.max(-0, 0), 1 / Math.min(0, -0), Math.max(NaN, 1));
print(Math.f16round(1.00048828125), Math.f16round(1.0004882812500002), Math.hypot(3e200, 4e200), Math.exp(1) === Math.E);

print(encodeURIComponent("a b/\u20ac\u{1F600}"), decodeURI("%41%2F%E2%82%AC"), escape("\xe9\u20ac+"), unescape("%u20AC%zz%41"));
for (const malformed of [() => decodeURI("%C0%80"), () => decodeURI("%E2%82"), () => encodeURI("\ud800")]) {
  try {
    malformed();
  } catch (error) {
    print(error.name);
  }
}
