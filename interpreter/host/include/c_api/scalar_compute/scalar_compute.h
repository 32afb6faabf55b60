#pragma once

#include "../../asc_host/operands.h"
