// Reads the packets that an index lists, and as little else as the container allows.
#pragma once

#include <functional>

#include "codecs/video/index.h"

namespace headrace::codecs::video {

class PacketReader {
 public:
  using Take = std::function<void(int packet, Bytes bytes)>;

  PacketReader(const FileBytes& file, const Index& index) : file_(file), index_(index) {}

  void read(int begin, int end, const Take& take) const;

 private:
  void read_directly(int begin, int end, const Take& take) const;
  bool demux(int begin, int end, bool seeks, const Take& take) const;

  const FileBytes& file_;
  const Index& index_;
};

}  // namespace headrace::codecs::video
