/* The population statistics of Nohejl (2011), sections 3.1 and 3.3. */
#include "derivo/kernels.h"

#include <math.h>

/* Sums are taken about the first value, which keeps the variance of close values exact. */
typedef struct {
    double count, origin, sum, squares;
} moments;

static inline void add(moments *moments, double value) {
    if (moments->count++ == 0)
        moments->origin = value;
    value -= moments->origin;
    moments->sum += value;
    moments->squares += value * value;
}

static double mean(moments moments) {
    return moments.count ? moments.origin + moments.sum / moments.count : NAN;
}

static double variance(moments moments) {
    if (!moments.count)
        return NAN;
    double offset = moments.sum / moments.count;
    return fmax(0, moments.squares / moments.count - offset * offset);
}

static double variation(moments moments) {
    double spread = sqrt(variance(moments));
    return spread == 0 ? 0 : spread / fabs(mean(moments));
}

void dv_summarise(const dv_rows *derivations, const int64_t *homes, const double *fitness,
                  int64_t count, int64_t generation, int64_t individuals, int64_t evaluations,
                  double *statistics) {
    double best = INFINITY, largest = 1;
    for (int64_t index = 0; index < count; index++) {
        double size = fabs(fitness[index]);
        best = fitness[index] < best ? fitness[index] : best;
        largest = size > largest && size < INFINITY ? size : largest;
    }
    /* Squared errors reach 1e300, whose own squares would overflow. */
    double scale = largest > 0x1p400 ? 0x1p-600 : 1;
    moments scores = {0}, heights = {0}, nodes = {0}, bushiness = {0};
    for (int64_t index = 0; index < count; index++) {
        dv_shape shape = derivations->shapes[homes ? homes[index] : index];
        if (!shape.height)
            continue;
        if (isfinite(fitness[index]))
            add(&scores, fitness[index] * scale);
        add(&heights, shape.height);
        add(&nodes, shape.nodes);
        add(&bushiness, shape.nodes / (shape.inner + 1.0));
    }
    statistics[DV_GENERATION] = (double)generation;
    statistics[DV_INDIVIDUALS] = (double)individuals;
    statistics[DV_EVALUATIONS] = (double)evaluations;
    statistics[DV_BEST_FITNESS] = best;
    statistics[DV_MEAN_FITNESS] = mean(scores) / scale;
    statistics[DV_CV_FITNESS] = variation(scores);
    statistics[DV_INVALID] = (double)count - heights.count;
    statistics[DV_MEAN_HEIGHT] = mean(heights);
    statistics[DV_CV_HEIGHT] = variation(heights);
    statistics[DV_MEAN_CHOICE_NODES] = mean(nodes);
    statistics[DV_VAR_CHOICE_NODES] = variance(nodes);
    statistics[DV_MEAN_BUSHINESS] = mean(bushiness);
    statistics[DV_CV_BUSHINESS] = variation(bushiness);
}
