/* port.h: the network as one process sees it: the links of net.h, on top of the wire. */
#pragma once

#include "chaos/sim/world/wire.h"

void port_init(struct port *port, struct network *network, struct process *process);
void port_fini(struct port *port);
/* Stops listening and ends every link, without telling the process. It may use the port again. */
void port_close(struct port *port, enum departure departure);
