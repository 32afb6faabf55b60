#pragma once

#include "utils/enum.h"
#include "utils/union.h"
