var host = {
  now: performance.now.bind(performance),
  report: printErr,
  load: load,
  read: read,
  require: typeof require === "function" ? require : undefined,
};
