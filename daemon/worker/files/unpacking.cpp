#include "worker/files/unpacking.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "store/s3.h"
#include "worker/duck.h"
#include "worker/failure.h"

namespace freshet::worker {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t piece = std::size_t{1} << 18U;

Descriptor create_file(const fs::path& path) { return open_file(path, O_WRONLY | O_CREAT | O_TRUNC); }

void gunzip(const fs::path& from, const fs::path& to) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> input{::gzopen(from.c_str(), "rbe"), ::gzclose};
  if (!input) throw_errno("cannot open " + from.string());
  const Descriptor output = create_file(to);
  const auto packed = static_cast<std::int64_t>(fs::file_size(from));
  std::string bytes(piece, '\0');
  std::int64_t total = 0;
  for (int count = 0; (count = ::gzread(input.get(), bytes.data(), piece)) > 0;) {
    require_within_unpacking_limit(total += count, packed);
    write_all(output, {bytes.data(), static_cast<std::size_t>(count)});
  }
  int error = Z_OK;
  ::gzerror(input.get(), &error);
  if (error != Z_OK)
    throw BadFile{error == Z_BUF_ERROR ? "it is cut off: its gzip stream has no end"
                                       : "its gzip stream is corrupt"};
}

bool is_utf8(std::string_view text) {
  const Owned<duckdb_error_data, duckdb_destroy_error_data> error{
      duckdb_valid_utf8_check(text.data(), text.size())};
  return error.get() == nullptr;
}

struct Survey {
  bool has_utf8 = false;   // A character beyond ASCII.
  bool has_other = false;  // Bytes that UTF-8 does not allow.
  bool has_nul = false;

  // Each run of bytes beyond ASCII is judged alone, which is what tells a mixture of encodings.
  void look_at(std::string_view text) {
    has_nul = has_nul || text.find('\0') != std::string_view::npos;
    const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
    std::uint64_t any = 0;
    for (std::size_t at = 0; at + 8 <= text.size(); at += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, text.data() + at, 8);
      any |= word;
    }
    if ((any & 0x8080808080808080U) == 0) text.remove_prefix(text.size() / 8 * 8);
    for (const auto* at = text.begin(); (at = std::find_if_not(at, text.end(), is_ascii)) != text.end();) {
      const auto* const end = std::find_if(at, text.end(), is_ascii);
      (is_utf8({at, end}) ? has_utf8 : has_other) = true;
      at = end;
    }
  }
};

Survey survey(const fs::path& path) {
  Survey found;
  const Descriptor input = open_file(path, O_RDONLY);
  std::string rest;
  for (std::string bytes; !(bytes = read_up_to(input, piece)).empty();) {
    bytes.insert(0, rest);
    // Up to the start of its last character, which may go on in the next piece.
    std::size_t whole = bytes.size() - 1;
    while (whole > 0 && bytes.size() - whole < 4 &&
           (static_cast<unsigned char>(bytes[whole]) & 0xC0U) == 0x80)
      --whole;
    found.look_at(std::string_view{bytes}.substr(0, whole));
    rest = bytes.substr(whole);
  }
  found.look_at(rest);
  return found;
}

std::string encoding_by_its_start(const std::string& start) {
  if (start.starts_with("\xFF\xFE\0\0"sv) || start.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) return "UTF-16";
  if (start.size() == 4 && start[0] != 0 && start[1] == 0 && start[3] == 0) return "UTF-16LE";
  return start.size() == 4 && start[0] == 0 && start[1] != 0 && start[2] == 0 ? "UTF-16BE" : "";
}

void convert(const fs::path& from, const std::string& encoding, const fs::path& to) {
  iconv_t opened = ::iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    throw bad_configuration(fmt::format("its encoding, {}, is not one that `iconv --list` has", encoding));
  const std::unique_ptr<void, int (*)(iconv_t)> converter{opened, ::iconv_close};
  const Descriptor input = open_file(from, O_RDONLY);
  const Descriptor output = create_file(to);
  std::string pending;
  std::string text(piece * 5, '\0');
  std::int64_t line = 1;
  for (std::string bytes; !(bytes = read_up_to(input, piece)).empty();) {
    pending += bytes;
    char* in = pending.data();
    char* out = text.data();
    std::size_t left = pending.size();
    std::size_t room = text.size();
    const bool invalid =
        ::iconv(opened, &in, &left, &out, &room) == static_cast<std::size_t>(-1) && errno == EILSEQ;
    line += std::count(text.data(), out, '\n');
    if (invalid)
      throw BadFile{
          fmt::format("line {} is not {} text; if the file is whole, give its encoding:", line, encoding)};
    write_all(output, {text.data(), out});
    pending.erase(0, pending.size() - left);
  }
  if (!pending.empty()) throw BadFile{"it is cut off in the middle of a character"};
}

}  // namespace

void require_within_unpacking_limit(std::int64_t unpacked, std::int64_t packed) {
  if (unpacked > std::max(std::int64_t{256} << 20U, packed * 200))
    throw BadFile{"it unpacks to more than the limit of 256 MiB or 200 times its size; unpack it yourself"};
}

std::string first_bytes(const fs::path& path, std::size_t count) {
  return read_up_to(open_file(path, O_RDONLY), count);
}

fs::path unpacked(const StoredFile& file, const fs::path& scratch) {
  fs::path path = file.path;
  if (is_on_s3(path)) {
    const Descriptor copy = create_file(path = scratch.string() + "-fetched");
    s3_get(file.path, [&copy](std::string_view bytes) { write_all(copy, bytes); });
  }
  if (first_bytes(path, 2) != "\x1F\x8B") return path;
  gunzip(path, scratch.string() + "-unpacked");
  return scratch.string() + "-unpacked";
}

fs::path in_utf8(const fs::path& file, const std::string& encoding, const fs::path& scratch) {
  fs::path path = file;
  const std::string given = encoding.empty() ? encoding_by_its_start(first_bytes(file, 4)) : encoding;
  if (!given.empty()) convert(file, given, path = scratch.string() + "-utf8");
  const Survey found = survey(path);
  if (found.has_nul) throw BadFile{"it holds NUL bytes, so it is corrupt or not text"};
  if (!found.has_other) return path;
  if (found.has_utf8)
    throw BadFile{
        "it is UTF-8 only in part, so it is cut off or has two encodings; if it has one, give that as "
        "encoding:"};
  convert(file, "WINDOWS-1252", path = scratch.string() + "-utf8");
  return path;
}

}  // namespace freshet::worker
