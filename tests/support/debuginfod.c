#include "support/debuginfod.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "support/scratch.h"

struct debuginfod debuginfod_start(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    cr_assert(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 8) == 0 &&
              getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    setenv("no_proxy", "*", 1);
    setenv("DEBUGINFOD_URLS", format("http://127.0.0.1:%u", ntohs(address.sin_port)), 1);
    setenv("DEBUGINFOD_CACHE_PATH", scratch_path("cache"), 1);
    return (struct debuginfod){listener, -1};
}

bool debuginfod_has_request(const struct debuginfod *server, uint64_t wait_ns)
{
    return poll(&(struct pollfd){server->listener, POLLIN, 0}, 1, (int)(wait_ns / NS_PER_MS)) == 1;
}

void debuginfod_await(struct debuginfod *server)
{
    cr_assert(debuginfod_has_request(server, patience_ns()), "gctrace asks for no debug file");
    server->request = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
}

void debuginfod_refuse(const struct debuginfod *server)
{
    static const char not_found[] = "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n";

    cr_assert(write(server->request, not_found, strlen(not_found)) > 0);
}
