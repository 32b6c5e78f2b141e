throw new RangeError("once");
