/* faults.h: the admin actions for faults. docs/faults.md gives their input and output. */
#pragma once

#include "frontend/api/call.h"

call_handler admin_add_fault;
call_handler admin_heal_faults;
call_handler admin_list_faults;
call_handler admin_get_events;
