// perfloom._core: the commands' requests and results, which the package gives keywords and types.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <sstream>

#include "arrow_export.hpp"
#include "arrow_import.hpp"
#include "commands/archive.hpp"
#include "commands/cluster.hpp"
#include "commands/compare.hpp"
#include "commands/model.hpp"
#include "commands/predict.hpp"
#include "commands/report.hpp"
#include "commands/table.hpp"
#include "io/csv.hpp"
#include "jobs.hpp"
#include "report/surrogate_report.hpp"

namespace perfloom {
namespace {

namespace nb = nanobind;
using Path = std::filesystem::path;
using Text = std::string;
using Texts = std::vector<std::string>;
using Count = std::optional<std::int64_t>;
using SharedSource = std::shared_ptr<Source>;
using surrogate::Fit;

constexpr const char* kStreamCapsule = "arrow_array_stream";

struct Frame {
  Table table;
  std::size_t threads;
  std::shared_ptr<const arrow::Columns> columns{};  // made on first use
};

nb::list python_texts(const Texts& texts) {
  nb::list list;
  for (const Text& text : texts) list.append(python_text(text));
  return list;
}

nb::list names_of(const std::vector<Table::Field>& fields) {
  nb::list names;
  for (const Table::Field& field : fields) names.append(python_text(field.name));
  return names;
}

DocumentOutput::Format format_named(const Text& name) { return DocumentOutput{{}, name}.format(); }

void bind_sources(nb::module_& module) {
  nb::class_<Source>(module, "Source")
      .def("__init__",
           [](Source* self, std::vector<Path> paths, bool keep_going, Text path_fields, bool keeps) {
             new (self) Source({std::move(paths), keep_going, std::move(path_fields)}, keeps);
           })
      .def("__init__",
           [](Source* self, const nb::capsule& capsule, std::size_t threads) {
             constexpr const char* kName = "the data frame";
             auto* stream = static_cast<arrow::Stream*>(capsule.data(kStreamCapsule));
             new (self)
                 Source(job(threads, [&](auto& warn) { return read_stream(*stream, kName, warn); }), kName);
           })
      .def("load", [](Source& source, std::size_t threads) {
        Texts warnings;
        const std::size_t count = job(threads, [&](auto& warn) {
          return source.load([&](const Text& text) { warn(warnings.emplace_back(text)); });
        });
        return std::pair(count, python_texts(warnings));
      });
}

void bind_tables(nb::module_& module) {
  nb::class_<Selection>(module, "Selection").def(nb::init<Text, Texts, bool, bool, Texts, Text>());
  nb::class_<TableRequest>(module, "TableRequest").def(nb::init<Selection, Texts, Texts, Texts, Texts>());
  module.def("table", [](Source& source, const TableRequest& request, std::size_t threads) {
    return job(threads, [&](auto& warn) { return Frame{make_table(source, request, warn), threads}; });
  });
  nb::class_<Frame>(module, "Frame")
      .def("__len__", [](const Frame& frame) { return frame.table.rows().size(); })
      .def("columns", [](const Frame& frame) { return names_of(frame.table.shown()); })
      .def("all_columns", [](const Frame& frame) { return names_of(frame.table.fields()); })
      .def("head",
           [](const Frame& frame, std::size_t count) {
             nb::list lines;
             for (std::size_t row = 0; row < std::min(count, frame.table.rows().size()); ++row) {
               nb::list line;
               for (const Table::Field& field : frame.table.shown())
                 line.append(python_text(text_of(field.cell(frame.table.rows()[row]))));
               lines.append(line);
             }
             return lines;
           })
      .def("save",
           [](const Frame& frame, const Path& path) {
             require_csv_name(path);
             run_without_gil(frame.threads, [&](auto&) { write_csv_files(frame.table, path); });
           })
      .def("stream", [](Frame& frame) {
        if (!frame.columns)
          frame.columns = job(frame.threads, [&](auto&) { return arrow::columns_of(frame.table); });
        using Stream = arrow::Owned<arrow::Stream>;
        auto stream = std::make_unique<Stream>();
        open_stream(frame.columns, *stream);
        return nb::capsule(stream.release(), kStreamCapsule,
                           [](void* own) noexcept { delete static_cast<Stream*>(own); });
      });
}

// On one thread, since Dask gives each core a task of its own.
void bind_archive(nb::module_& module) {
  nb::class_<ArchiveBatch>(module, "ArchiveBatch")
      .def("__init__",
           [](ArchiveBatch* self, const Texts& paths) {
             new (self) ArchiveBatch(job(1, [&](auto&) { return ArchiveBatch(paths); }));
           })
      .def("table", [](const ArchiveBatch& batch, const Text& name, const Texts& columns) {
        return job(1, [&](auto&) { return Frame{batch.table(name, columns), 1}; });
      });
}

void bind_reports(nb::module_& module) {
  module.def("format_of", [](const Path& path, const Text& name) {
    const DocumentOutput output{path, name};
    if (output.wants_ipm_log()) return "ipm-xml";
    return std::array{"text", "html", "json"}[static_cast<std::size_t>(output.format())];
  });
  nb::class_<Document>(module, "Document")
      .def("render",
           [](const Document& document, const Text& format) {
             return python_text(job(0, [&](auto&) {
               std::ostringstream out;
               DocumentOutput{{}, format}.render(document, out);
               return std::move(out).str();
             }));
           })
      .def("save", [](const Document& document, const Path& path, const Text& format) {
        run_without_gil(0, [&](auto&) { DocumentOutput{path, format}.write(document); });
      });

  nb::class_<StudyOptions>(module, "Study").def(nb::init<Texts, Texts, Text>());
  nb::class_<ReportRequest>(module, "ReportRequest")
      .def(nb::init<StudyOptions, Text, SharedSource, SharedSource>(), nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg().none());
  module.def("report", [](Source& source, const ReportRequest& request, const Text& format,
                          std::size_t threads) {
    return job(threads, [&](auto& warn) { return make_report(source, request, format_named(format), warn); });
  });
  module.def("save_ipm_log", [](Source& source, const Path& path) {
    run_without_gil(0, [&](auto& warn) { write_as_ipm_log(source, path, warn); });
  });

  nb::class_<CompareRequest>(module, "CompareRequest")
      .def(nb::init<StudyOptions, std::optional<double>>(), nb::arg(), nb::arg().none());
  module.def("compare", [](Source& base, Source& next, const CompareRequest& request, std::size_t threads) {
    auto result = job(threads, [&](auto& warn) { return make_comparison(base, next, request, warn); });
    return std::pair(std::move(result.document), result.has_regression);
  });
}

void bind_clusters(nb::module_& module) {
  const auto optional = nb::arg().none();
  nb::class_<ColumnChoice>(module, "ColumnChoice").def(nb::init<Texts, Texts, Texts, Texts, bool>());
  nb::class_<ClusterRequest>(module, "ClusterRequest")
      .def(nb::init<Selection, ColumnChoice, Count, Count, Count, Count, bool, SharedSource, Texts, Texts>(),
           nb::arg(), nb::arg(), optional, optional, optional, optional, nb::arg(), optional, nb::arg(),
           nb::arg());
  module.def(
      "cluster", [](Source& source, const ClusterRequest& request, bool is_for_page, std::size_t threads) {
        return job(threads, [&](auto& warn) { return find_clusters(source, request, is_for_page, warn); });
      });
  nb::class_<IndexAnalysis>(module, "Clusters")
      .def("report", [](const IndexAnalysis& analysis, const Text& format, std::size_t threads) {
        return job(threads, [&](auto&) { return cluster_report(analysis, format_named(format)); });
      });
}

void bind_models(nb::module_& module) {
  nb::class_<surrogate::Columns>(module, "ModelColumns").def(nb::init<Texts, Text, Texts>());
  nb::class_<ModelRequest>(module, "ModelRequest")
      .def(nb::init<Selection, surrogate::Columns, Text, Texts>());
  nb::class_<SuggestRequest>(module, "SuggestRequest").def(nb::init<std::int64_t, Texts, Text>());
  nb::class_<PredictRequest>(module, "PredictRequest")
      .def(nb::init<Texts, Text, Text, std::optional<double>, bool>(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none(), nb::arg());

  // The model is shared with the tables of its predictions.
  struct Fitted {
    std::shared_ptr<const Fit> fit;
  };
  module.def("model", [](Source& source, const ModelRequest& request, std::size_t threads) {
    return job(threads,
               [&](auto& warn) { return Fitted{std::make_shared<Fit>(fit_model(source, request, warn))}; });
  });
  module.def("load_model", [](const Path& path) {
    return job(0, [&](auto&) { return Fitted{std::make_shared<Fit>(Fit{load_model(path), {}, {}, {}})}; });
  });
  nb::class_<Fitted>(module, "Fitted")
      .def("save",
           [](const Fitted& self, const Path& path) {
             run_without_gil(0, [&](auto&) { save_model(self.fit->model, path); });
           })
      .def("report",
           [](const Fitted& self, bool is_page, std::size_t threads) {
             return job(threads, [&](auto&) { return surrogate_report(*self.fit, {}, is_page); });
           })
      .def("suggest",
           [](const Fitted& self, const SuggestRequest& request, std::size_t threads) {
             return job(threads, [&](auto&) {
               const auto runs =
                   std::make_shared<std::vector<surrogate::Suggestion>>(suggest_runs(*self.fit, request));
               Table table = suggestion_table(self.fit->model, *runs);
               table.keep_alive(runs);
               return Frame{std::move(table), threads};
             });
           })
      .def(
          "predict",
          [](const Fitted& self, Source* points, const PredictRequest& request, std::size_t threads) {
            return job(threads, [&](auto& warn) {
              return Frame{make_predictions({self.fit, &self.fit->model}, points, request, warn), threads};
            });
          },
          nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace
}  // namespace perfloom

NB_MODULE(_core, module) {
  module.attr("version") = PERFLOOM_VERSION;
  perfloom::set_up_jobs(module);
  perfloom::bind_sources(module);
  perfloom::bind_tables(module);
  perfloom::bind_archive(module);
  perfloom::bind_reports(module);
  perfloom::bind_clusters(module);
  perfloom::bind_models(module);
}
