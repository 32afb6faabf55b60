#pragma once

#include "../asc_host/enums.h"
#include "utils/union.h"
