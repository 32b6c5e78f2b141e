// Indirect calls: sorts records by three orders, each given as a function pointer.
#include "benchmark.h"

typedef struct { int32_t id, age; float score; } Record;
typedef int (*Order)(const Record *, const Record *);

enum { COUNT = 12000 };

static Record records[COUNT];
static const Record *sorted[COUNT], *spare[COUNT];

static int by_id(const Record *a, const Record *b) { return a->id - b->id; }
static int by_age(const Record *a, const Record *b) { return a->age - b->age; }
static int by_score(const Record *a, const Record *b) { return (a->score > b->score) - (a->score < b->score); }

static void sort(int start, int end, Order order) {
    if (end - start < 2) return;
    int middle = (start + end) / 2, left = start, right = middle;
    sort(start, middle, order);
    sort(middle, end, order);
    for (int out = start; out < end; out++) {
        int take_left = right == end || (left < middle && order(sorted[left], sorted[right]) <= 0);
        spare[out] = sorted[take_left ? left++ : right++];
    }
    for (int i = start; i < end; i++) sorted[i] = spare[i];
}

RUN {
    static const Order orders[] = {by_id, by_score, by_age};
    int32_t seed = opaque(13);
    for (int i = 0; i < COUNT; i++) {
        records[i].id = next_random(&seed);
        records[i].age = next_random(&seed) % 90;
        records[i].score = next_random(&seed) / 64.0f;
        sorted[i] = &records[i];
    }
    for (int i = opaque(0); i < 3; i++) sort(0, COUNT, orders[i]);
    uint32_t result = 0;
    for (int i = 0; i < COUNT; i++) result = result * 31 + sorted[i]->id;
    return checked(result, -2018665067);
}
