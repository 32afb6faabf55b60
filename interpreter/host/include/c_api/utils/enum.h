// The oldest generation keeps its enums here.
#pragma once

#include "../defs/enum.h"
