#pragma once

#include "../../../asc_host/enums.h"
