#pragma once

// Rules that say the same without some attribute, or with its default written out.

namespace shapewright::transform {

class Patch;

void search_backwards(Patch& p);
void drop_pool_indices(Patch& p);
void write_out_perm(Patch& p);
void drop_unit_blocks(Patch& p);
void write_out_pads(Patch& p);
void write_out_kernel(Patch& p);
void truncate_mod(Patch& p);
void drop_idle_reduction(Patch& p);

// Those of Resize, in the file of its name.
void floor_nearest(Patch& p);
void decompose_resize(Patch& p);
void list_all_axes(Patch& p);

}  // namespace shapewright::transform
