// Preprocessed annotations: a folder with a binary file for each column of a data set. The format
// is DALI's, so either library reads what the other saved.
#pragma once

#include <string>

#include "io/datasets/coco/data_set.h"

namespace headrace::io::coco {

// Makes the folder if need be.
void save_preprocessed(const DataSet& data, const Parts& parts, const std::string& folder);

// Throws if the folder lacks one of `parts`, or if its files do not agree with each other.
DataSet load_preprocessed(const std::string& folder, const Parts& parts);

}  // namespace headrace::io::coco
