const loadedValue = "loaded";
