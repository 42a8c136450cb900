/* The page's sections below the findings. One that has nothing to show, or too much, says so in the
 * page's omissions. */
#ifndef TOOLS_EVREPORT_SECTIONS_H
#define TOOLS_EVREPORT_SECTIONS_H

#include "tools/evreport/html.h"

void section_breakdown(struct page *page);
void section_heat_map(struct page *page);
void section_steps(struct page *page);
void section_overlap(struct page *page);
void section_stragglers(struct page *page);
void section_gaps(struct page *page);
void section_costs(struct page *page);
void section_memory(struct page *page);

#endif
