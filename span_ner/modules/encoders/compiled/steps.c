/* The loops of `Recurrence` for tied gates, with a direction to a thread.

   A direction's weights then stay in its core's cache. Arrays of words are in the order of
   `PackedWords`; the backward direction reads them through `mirror`. */

#include <stdint.h>
#include <string.h>

#pragma omp declare simd notinbranch
float tanhf(float) __attribute__((const)); /* glibc's, for whole vectors */

/* A tile of ROWS * VECTORS sums fills most of the vector registers. */
#ifdef __AVX512F__
enum { LANES = 16, VECTORS = 5, ROWS = 4 };
#else
enum { LANES = 8, VECTORS = 3, ROWS = 4 };
#endif
enum { PANEL = LANES * VECTORS };
typedef float Vector __attribute__((vector_size(LANES * sizeof(float)), aligned(4)));

/* Each array is one direction's. */
typedef struct {
    const float *weight; /* (3 * dim, dim): i, g and o */
    const float *keep;   /* (sentences, dim) */
    float *h, *c;        /* (sentences, dim): the states, or their gradients */
    float *gates;        /* (words, 3 * dim): inputs, then activations */
    float *hidden;       /* (words, dim): the output, or its gradient */
    float *read, *previous, *squashed; /* (words, dim): h * keep, c before a step, tanh(c) */
    float *d_gates;                    /* (words, 3 * dim) */
    float *step;                       /* (sentences, 3 * dim), to work in */
    float *panels;                     /* room for `weight`, padded to whole panels */
} Direction;

const int panel_width = PANEL;

/* Lay out a (depth, width) matrix with the given strides as (width / PANEL, depth, PANEL). */
static void pack(float *panels, const float *matrix, int depth, int width, int down, int across) {
    for (int first = 0; first < width; first += PANEL)
        for (int k = 0; k < depth; k++)
            for (int n = first; n < first + PANEL; n++)
                *panels++ = n < width ? matrix[k * down + n * across] : 0;
}

/* `rows` is a constant wherever this is inlined, so the sums stay in registers. */
static inline __attribute__((always_inline)) void tile(
    int rows, float *out, const float *in, const Vector *panel, int depth, int width, int columns) {
    Vector sums[ROWS][VECTORS] = {0};
    for (int k = 0; k < depth; k++)
        for (int r = 0; r < rows; r++)
            for (int v = 0; v < VECTORS; v++)
                sums[r][v] += in[r * depth + k] * panel[k * VECTORS + v];
    for (int r = 0; r < rows; r++) {
        Vector row[VECTORS];
        for (int v = 0; v < VECTORS; v++) row[v] = sums[r][v];
        memcpy(out + r * width, row, columns * sizeof(float));
    }
}

/* (rows, width) = (rows, depth) times a packed matrix */
static void multiply(
    float *out, const float *in, const float *panels, int rows, int depth, int width) {
    for (int first = 0; first < width; first += PANEL) {
        const Vector *panel = (const Vector *)(panels + first * depth);
        int columns = width - first < PANEL ? width - first : PANEL;
        for (int r = 0; r < rows; r += ROWS) {
            float *to = out + r * width + first;
            const float *from = in + r * depth;
            switch (rows - r) {
            case 1: tile(1, to, from, panel, depth, width, columns); break;
            case 2: tile(2, to, from, panel, depth, width, columns); break;
            case 3: tile(3, to, from, panel, depth, width, columns); break;
            default: tile(ROWS, to, from, panel, depth, width, columns);
            }
        }
    }
}

void forward(const Direction *both, int threads, int dim, int steps, const int64_t *sizes,
             const int64_t *mirror) {
#pragma omp parallel for num_threads(threads)
    for (int side = 0; side < 2; side++) {
        Direction d = both[side];
        pack(d.panels, d.weight, dim, 3 * dim, 1, dim);
        for (int64_t t = 0, first = 0; t < steps; first += sizes[t++]) {
            for (int n = 0; n < sizes[t] * dim; n++) d.h[n] *= d.keep[n];
            multiply(d.step, d.h, d.panels, sizes[t], dim, 3 * dim);
            for (int r = 0; r < sizes[t]; r++) {
                int64_t at = (side ? mirror[first + r] : first + r) * dim;
                float *gates = d.gates + 3 * at, *step = d.step + 3 * r * dim;
                float *h = d.h + r * dim, *c = d.c + r * dim;
#pragma omp simd
                for (int n = 0; n < dim; n++) {
                    int g = dim + n, o = 2 * dim + n;
                    gates[n] = 0.5f + 0.5f * tanhf(0.5f * (gates[n] + step[n]));
                    gates[g] = tanhf(gates[g] + step[g]);
                    gates[o] = 0.5f + 0.5f * tanhf(0.5f * (gates[o] + step[o]));
                    d.read[at + n] = h[n];
                    d.previous[at + n] = c[n];
                    c[n] += gates[n] * (gates[g] - c[n]);
                    d.squashed[at + n] = tanhf(c[n]);
                    d.hidden[at + n] = h[n] = gates[o] * d.squashed[at + n];
                }
            }
        }
    }
}

void backward(const Direction *both, int threads, int dim, int steps, const int64_t *sizes,
              const int64_t *mirror) {
#pragma omp parallel for num_threads(threads)
    for (int side = 0; side < 2; side++) {
        Direction d = both[side];
        pack(d.panels, d.weight, 3 * dim, dim, dim, 1);
        int64_t first = 0;
        for (int t = 0; t < steps; t++) first += sizes[t];
        for (int t = steps - 1; t >= 0; t--) {
            first -= sizes[t];
            for (int r = 0; r < sizes[t]; r++) {
                int64_t at = (side ? mirror[first + r] : first + r) * dim;
                float *gates = d.gates + 3 * at, *step = d.step + 3 * r * dim;
                float *h = d.h + r * dim, *c = d.c + r * dim;
#pragma omp simd
                for (int n = 0; n < dim; n++) {
                    float i = gates[n], g = gates[dim + n], o = gates[2 * dim + n];
                    float squashed = d.squashed[at + n];
                    float d_h = h[n] + d.hidden[at + n];
                    float d_c = c[n] + d_h * o * (1 - squashed * squashed);
                    step[n] = d_c * (g - d.previous[at + n]) * i * (1 - i);
                    step[dim + n] = d_c * i * (1 - g * g);
                    step[2 * dim + n] = d_h * squashed * o * (1 - o);
                    c[n] = d_c * (1 - i);
                }
                memcpy(d.d_gates + 3 * at, step, 3 * dim * sizeof(float));
            }
            multiply(d.h, d.step, d.panels, sizes[t], 3 * dim, dim);
            for (int n = 0; n < sizes[t] * dim; n++) d.h[n] *= d.keep[n];
        }
    }
}
