// `refresh` starts a timer that has fired, and not one that was cleared. The expected output is that of Node.js.
let runs = 0;
const timer = setTimeout(() => {
  console.log("run", ++runs, timer.hasRef());
  if (runs === 3) clearTimeout(timer);
  timer.refresh();
});
const never = () => console.log("removed, and still called");
process.once("exit", never).off("exit", never);
