// Allocation: a persistent search tree, in which every insertion copies the path to its key.

function Node(key, left, right) {
  this.key = key;
  this.left = left;
  this.right = right;
}

function insert(node, key) {
  if (node === null) return new Node(key, null, null);
  if (key < node.key) return new Node(node.key, insert(node.left, key), node.right);
  return new Node(node.key, node.left, insert(node.right, key));
}

function weigh(node, depth) {
  return node === null ? 0 : (node.key % 7) * depth + weigh(node.left, depth + 1) + weigh(node.right, depth + 1);
}

function run() {
  const versions = [];
  let root = null, seed = 5;
  for (let i = 0; i < 6000; i++) {
    seed = (seed * 75 + 74) % 65537;
    root = insert(root, seed);
    if (i % 500 === 499) versions.push(root);
  }
  let result = 0;
  for (const version of versions) result += weigh(version, 1);
  if (result !== 1713336) throw new Error(`search-tree: wrong result ${result}`);
  return result;
}
