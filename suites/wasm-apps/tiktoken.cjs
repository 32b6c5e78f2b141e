// Splits generated prose into a language model's tokens, and joins them again.

const tiktoken = require(`${process.cwd()}/node_modules/tiktoken/tiktoken.cjs`);
const text = choices(229).words(20000);
let encoding;

exports.setup = () => {
  encoding = tiktoken.get_encoding("cl100k_base");
};

exports.run = () => {
  const tokens = encoding.encode(text);
  if (new TextDecoder().decode(encoding.decode(tokens)) !== text) throw new Error("the text differs");
  return checkText(tokens.join(), -765636659);
};
