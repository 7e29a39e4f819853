// Every client's socket, on one thread that waits for none of them.
//
// httplib gives each connection a thread until its request is whole, so eight clients that send a byte a
// second would shut Prometheus out. Here a request is gathered first, and a reply is sent from memory.
#pragma once

#include <functional>
#include <list>
#include <string>

#include "os/descriptor.h"
#include "os/wait.h"
#include "web/errands.h"

namespace freshet {

class Connections {
 public:
  // From the head of a request to the whole reply; or to nothing, for one that `errands` must answer.
  using Answer = std::function<std::optional<std::string>(const std::string&)>;

  Connections(Descriptor listener, Answer answer, Errands& errands);

  // Until `stop` is raised.
  void serve(const Wakeup& stop);

 private:
  struct Client {
    enum class Stage { asking, waiting, being_answered, leaving };

    Descriptor socket;
    BootClock::time_point deadline;
    Stage stage = Stage::asking;
    std::string bytes;  // The request so far; then the reply.
    std::size_t sent = 0;
    std::shared_ptr<Errand> errand;
  };

  void admit();
  void collect_replies();

  // Each is false once there is no more to do for the client.
  bool advance(Client& client);
  bool receive(Client& client);
  static bool send(Client& client);

  Descriptor listener_;
  Answer answer_;
  Errands& errands_;
  std::list<Client> clients_;  // Oldest first.
};

}  // namespace freshet
