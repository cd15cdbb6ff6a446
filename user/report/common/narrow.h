/* Figures of a bounded width, for the columns of a table. */
#pragma once

#include "base/units.h"
#include "model/figure.h"

/* Like the human_ functions, but at most 11, 8 and 6 columns wide. */
struct human narrow_count(uint64_t count);
struct human narrow_duration(uint64_t ns);
/* Gives "-" if the whole is 0. */
struct human narrow_share(uint64_t part, uint64_t whole);
/*
 * ">=" marks a lower bound and "~" an estimate, which makes it up to two columns wider. "-" stands
 * for what was not measured, and "~" alone for what cannot be told from 0.
 */
struct human narrow_figure(struct figure figure, enum unit unit);
/* The same without the mark of a lower bound, for a row that has one mark for all its figures. */
struct human narrow_unmarked(struct figure figure, enum unit unit);
/* Half of the 95% interval of a figure that is estimated from a sample; otherwise empty. */
struct human narrow_error(struct figure figure, enum unit unit);
/* A mean count, with decimals if it is small. */
struct human narrow_average(struct figure figure);
