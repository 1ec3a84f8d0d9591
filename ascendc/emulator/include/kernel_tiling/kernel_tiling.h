#pragma once

// CANN keeps the tiling structs of its high-level calls here. Those that we emulate need none.
