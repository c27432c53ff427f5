#pragma once

#include "harness/suite.hpp"

namespace stela::bench {

void add_append_workloads(Suite& suite);
void add_read_workloads(Suite& suite);
void add_relay_workloads(Suite& suite);
void add_shape_workloads(Suite& suite);
void add_scale_workloads(Suite& suite);
void add_lookup_workloads(Suite& suite);
void add_typed_workloads(Suite& suite);
void add_command_workloads(Suite& suite);
void add_projection_workloads(Suite& suite);
void add_handler_workloads(Suite& suite);
void add_upkeep_workloads(Suite& suite);
void add_endurance_workloads(Suite& suite);
void add_command_line_workloads(Suite& suite);
void add_every_command_workload(Suite& suite);
void add_broker_workloads(Suite& suite);
void add_message_db_workloads(Suite& suite);

}  // namespace stela::bench
