// Runs a Lua program that sorts, builds strings, matches patterns and calls back into JavaScript.

const { LuaFactory } = require(`${process.cwd()}/node_modules/wasmoon`);
const program = `
  local counts, order = {}, {}
  for word in text:gmatch("%S+") do
    if not counts[word] then order[#order + 1] = word end
    counts[word] = (counts[word] or 0) + 1
  end
  table.sort(order, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)
  local function tree(depth) return depth > 0 and { tree(depth - 1), tree(depth - 1) } or {} end
  local function size(node) return node[1] and 1 + size(node[1]) + size(node[2]) or 1 end
  local lines = { size(tree(14)) }
  for place = 1, 300 do
    lines[#lines + 1] = ("%s %d %d"):format(order[place]:gsub("[aeiou]", string.upper), counts[order[place]], square(place))
  end
  return table.concat(lines, ";")`;
let lua;

exports.setup = async () => {
  lua = await new LuaFactory().createEngine();
  lua.global.set("text", choices(223).words(20000));
  lua.global.set("square", (number) => number * number);
};

exports.run = () => checkText(lua.doStringSync(program), -48818071);
