console.log("commonjs");
exports.named = require("./data.json").list;
