// Allocation from an arena: a persistent search tree, in which every insertion copies the path to its key.
// The same as search-tree.js.
#include "benchmark.h"

typedef struct Node { int32_t key; const struct Node *left, *right; } Node;

enum { CAPACITY = 120000 };

static Node arena[CAPACITY];
static int used;

static const Node *make(int32_t key, const Node *left, const Node *right) {
    require(used < CAPACITY);
    arena[used] = (Node){key, left, right};
    return &arena[used++];
}

static const Node *insert(const Node *node, int32_t key) {
    if (!node) return make(key, 0, 0);
    if (key < node->key) return make(node->key, insert(node->left, key), node->right);
    return make(node->key, node->left, insert(node->right, key));
}

static int32_t weigh(const Node *node, int depth) {
    return node ? node->key % 7 * depth + weigh(node->left, depth + 1) + weigh(node->right, depth + 1) : 0;
}

RUN {
    const Node *versions[12], *root = 0;
    int32_t seed = opaque(5), result = 0;
    used = 0;
    for (int i = 0; i < 6000; i++) {
        root = insert(root, next_random(&seed));
        if (i % 500 == 499) versions[i / 500] = root;
    }
    for (int i = 0; i < 12; i++) result += weigh(versions[i], 1);
    return checked(result, 1713336);
}
