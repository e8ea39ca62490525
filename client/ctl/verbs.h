// glyphctl's commands. Each prints its result, or throws; an int is the exit status.
#pragma once

#include "client/ctl/console.h"
#include "client/ctl/plan.h"

namespace glyphd::ctl {

int Import(client::Channel& channel, const Plan& plan, Console& console);
int Submit(client::Channel& channel, const Plan& plan, Console& console);
// Writes records as .npy, with any labels in <stem>.labels beside it, or as CSV.
int EncodeFiles(const Plan& plan, Console& console);

// False if a library could not be described.
bool List(client::Channel& channel);
void Describe(client::Channel& channel, const std::string& library, Detail detail);
// `arguments` are ids and labels in turn, or one CSV file. More than one command can hold are checked as a whole, and
// then sent in parts.
void Relabel(client::Channel& channel, const std::string& library, const std::vector<std::string>& arguments);
void Remove(client::Channel& channel, const std::string& library, const std::vector<std::string>& arguments);
void Prune(client::Channel& channel, const std::string& library, bool entries);
void Remodel(client::Channel& channel, const std::string& library, const std::string& model_file);
void Drop(client::Channel& channel, const std::string& library);
void Dump(client::Client& client, const std::string& library, const std::string& file);
void Restore(client::Client& client, const std::string& library, const std::string& file, bool replace);

}  // namespace glyphd::ctl
