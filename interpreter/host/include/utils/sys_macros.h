#pragma once

#include "../asc_host/language.h"
