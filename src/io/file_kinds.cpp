#include "io/file_kinds.hpp"

#include <dirent.h>
#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <memory>
#include <unordered_set>

#include "format/spool.hpp"
#include "io/bench_files.hpp"
#include "io/caliper/json_split.hpp"
#include "io/file_text.hpp"
#include "io/ipm.hpp"
#include "io/spools.hpp"
#include "model/text.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace fs = std::filesystem;
namespace {

bool has_cali_extension(std::string_view path) {
  return path.size() >= 5 && lower_case(std::string(path.substr(path.size() - 5))) == ".cali";
}

// A killed or running job has only a spool. It stands for the name that it was to get, unless a newer
// profile has that name.
fs::path latest_under_name(const fs::path& path, std::vector<std::string>& warnings) {
  fs::path latest = path;
  for (const fs::path& spool : spools_of(path)) {
    if (!fs::exists(latest) || fs::last_write_time(spool) > fs::last_write_time(latest)) latest = spool;
  }
  if (latest != path) {
    warnings.push_back(
        fmt::format("the latest run for {} has not been packed; reading {}", path.string(), latest.string()));
  }
  return latest;
}

// With plain strings and the types that the folder itself gives: fs::path would take longer than reading the
// files.
struct Search {
  std::vector<FoundFile> files;
  std::vector<std::string> failures;
  std::vector<std::string> linked_folders;
  std::vector<std::string> other_json;
  bool has_links = false;

  void add_folder(const std::string& folder) {
    std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
    if (!listing) return void(failures.push_back(fmt::format("{}: {}", folder, std::strerror(errno))));
    std::vector<std::pair<std::string, unsigned char>> items;
    while (const dirent* item = readdir(listing.get())) {
      const std::string_view name = item->d_name;
      if (name != "." && name != "..") items.emplace_back(name, item->d_type);
    }
    listing.reset();
    std::sort(items.begin(), items.end());
    const std::string prefix = folder.ends_with('/') ? folder : folder + '/';
    std::vector<Search> parts(items.size());
    const auto is_plain = [](const auto& item) {
      return item.second == DT_REG && has_cali_extension(item.first);
    };
    const auto add = [&](std::size_t at, Search& part) {
      part.add_item(prefix + items[at].first, items[at].second);
    };
    if (std::all_of(items.begin(), items.end(), is_plain)) {
      for (std::size_t at = 0; at < items.size(); ++at) add(at, *this);
      return;
    }
    parallel_for(items.size(), [&](std::size_t at) { add(at, parts[at]); });
    for (Search& part : parts) {
      std::move(part.files.begin(), part.files.end(), std::back_inserter(files));
      for (const auto list : {&Search::failures, &Search::linked_folders, &Search::other_json})
        (this->*list).insert((this->*list).end(), (part.*list).begin(), (part.*list).end());
      has_links |= part.has_links;
    }
  }

  void add_item(std::string path, unsigned char type) {
    if (type != DT_REG) {
      std::error_code ignored;
      const bool is_link = fs::is_symlink(path, ignored);
      has_links |= is_link;
      if (is_spool(path)) return files.push_back({std::move(path), FileKind::kProfile});
      if (fs::is_directory(path, ignored))
        return is_link ? linked_folders.push_back(std::move(path)) : add_folder(path);
      if (fs::is_other(path, ignored)) return;
    }
    const FileKind kind = kind_of_file(path);
    if (kind != FileKind::kUnknown) return files.push_back({std::move(path), kind});
    if (path.ends_with(".json")) other_json.push_back(std::move(path));
  }
};

void drop_repeats(std::vector<FoundFile>& files) {
  std::vector<std::string> targets(files.size());
  parallel_for(files.size(), [&](std::size_t at) {
    std::error_code error;
    targets[at] = fs::canonical(files[at].path, error);
    if (error) targets[at] = files[at].path;
  });
  std::unordered_set<std::string_view> seen;
  std::vector<FoundFile> kept;
  for (std::size_t at = 0; at < files.size(); ++at) {
    if (seen.insert(targets[at]).second) kept.push_back(std::move(files[at]));
  }
  files = std::move(kept);
}

}  // namespace

FileKind kind_of_file(const std::string& path) {
  if (has_cali_extension(path)) return FileKind::kCali;
  if (path.ends_with(format::kProfileExtension)) return FileKind::kProfile;
  const std::string opening = opening_of(path);
  if (opening.starts_with("__rec=")) return FileKind::kCali;
  if (caliper::is_json_split(std::string_view(opening).substr(0, 16 << 10))) return FileKind::kJsonSplit;
  if (is_ipm_log(opening)) return FileKind::kIpm;
  return opens_like_bench_file(opening) ? FileKind::kBench : FileKind::kUnknown;
}

bool ends_like_json(const std::string& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  std::string end(static_cast<std::size_t>(std::clamp<std::streamoff>(file.tellg(), 0, 256)), '\0');
  file.seekg(-std::ssize(end), std::ios::end).read(end.data(), std::ssize(end));
  return trimmed(end).ends_with('}') || trimmed(end).ends_with(']');
}

FoundFiles find_files(const std::vector<fs::path>& paths) {
  Search search;
  std::vector<std::string> warnings;
  for (const fs::path& path : paths) {
    try {
      if (is_spool(path)) {
        search.files.push_back({path, FileKind::kProfile});
      } else if (fs::is_directory(path)) {
        const std::size_t before = search.files.size() + search.failures.size();
        search.add_folder(path);
        if (search.files.size() + search.failures.size() == before)
          search.failures.push_back(
              fmt::format("{}: this folder holds no *{} or Caliper file, IPM log or benchmark results",
                          path.string(), format::kProfileExtension));
      } else if (const FileKind kind = kind_of_file(path); kind > FileKind::kProfile) {
        search.files.push_back({path, kind});
      } else {
        // The reader of profiles says why a file is none.
        search.files.push_back({latest_under_name(path, warnings), FileKind::kProfile});
      }
    } catch (const fs::filesystem_error& error) {
      search.failures.push_back(fmt::format("{}: {}", error.path1().string(), error.code().message()));
    }
  }
  for (const std::string& link : search.linked_folders)
    warnings.push_back(link + " is a link to a folder, and is searched only if you name it");
  // Among json-split files, one that is empty or cut before it shows its kind is a run that was lost.
  if (std::any_of(search.files.begin(), search.files.end(),
                  [](const FoundFile& file) { return file.kind == FileKind::kJsonSplit; })) {
    for (const std::string& path : search.other_json) {
      if (!ends_like_json(path)) search.failures.push_back(path + ": it is empty, or no whole JSON");
    }
  }
  if (paths.size() > 1 || search.has_links) drop_repeats(search.files);
  return {std::move(search.files), std::move(warnings), std::move(search.failures)};
}

}  // namespace perfloom
