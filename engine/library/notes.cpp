#include "engine/library/notes.h"

#include <fmt/core.h>

#include <random>
#include <utility>

#include "proto/note_name.h"

namespace glyphd {

// A treap: a search tree by name, and a heap by random priority, which keeps it shallow whatever the names are.
// Nodes never change. A new version copies those on one path, and shares the rest.
struct NoteNode {
  std::shared_ptr<const Note> note;
  std::uint32_t priority;
  std::shared_ptr<const NoteNode> before;
  std::shared_ptr<const NoteNode> after;
};

namespace {

using NoteTree = std::shared_ptr<const NoteNode>;

NoteTree WithChildren(const NoteNode& node, NoteTree before, NoteTree after) {
  return std::make_shared<const NoteNode>(NoteNode{node.note, node.priority, std::move(before), std::move(after)});
}

NoteTree JoinNotes(const NoteTree& first, const NoteTree& second) {
  if (!first || !second) return first ? first : second;
  return first->priority > second->priority ? WithChildren(*first, first->before, JoinNotes(first->after, second))
                                            : WithChildren(*second, JoinNotes(first, second->before), second->after);
}

// The notes before `name`, and those after it.
std::pair<NoteTree, NoteTree> SplitNotes(const NoteTree& tree, std::string_view name) {
  if (!tree) return {};
  if (name == tree->note->name) return {tree->before, tree->after};
  const bool left = name < tree->note->name;
  auto [before, after] = SplitNotes(left ? tree->before : tree->after, name);
  if (left) return {std::move(before), WithChildren(*tree, std::move(after), tree->after)};
  return {WithChildren(*tree, tree->before, std::move(before)), std::move(after)};
}

// Puts `leaf`, or nothing if that is null, in the place of the note called `name`.
NoteTree ReplaceNote(const NoteTree& tree, std::string_view name, const NoteTree& leaf) {
  if (!tree || name == tree->note->name || (leaf && leaf->priority > tree->priority)) {
    const auto [before, after] = SplitNotes(tree, name);
    return JoinNotes(JoinNotes(before, leaf), after);
  }
  return name < tree->note->name ? WithChildren(*tree, ReplaceNote(tree->before, name, leaf), tree->after)
                                 : WithChildren(*tree, tree->before, ReplaceNote(tree->after, name, leaf));
}

void CollectNotes(const NoteTree& tree, std::string_view prefix, std::vector<const Note*>& found) {
  if (!tree) return;
  const int order = tree->note->name.compare(0, prefix.size(), prefix);
  if (order >= 0) CollectNotes(tree->before, prefix, found);
  if (order == 0) found.push_back(tree->note.get());
  if (order <= 0) CollectNotes(tree->after, prefix, found);
}

void CheckNoteLimit(std::size_t amount, std::size_t limit, std::string_view what) {
  if (amount > limit) throw Error(ErrorKind::kLimit, fmt::format("{} would be {}, past {}", what, amount, limit));
}

}  // namespace

std::vector<const Note*> Notes::StartingWith(std::string_view prefix) const {
  std::vector<const Note*> found;
  CollectNotes(root_, prefix, found);
  return found;
}

const Note* Notes::Find(std::string_view name) const {
  const NoteNode* node = root_.get();
  while (node != nullptr && node->note->name != name)
    node = (name < node->note->name ? node->before : node->after).get();
  return node != nullptr ? node->note.get() : nullptr;
}

void Notes::Set(ByName changes) {
  thread_local std::minstd_rand random(std::random_device{}());
  Notes changed = *this;
  for (auto& [name, bytes] : changes) {
    CheckNoteName(name);
    CheckNoteLimit(bytes.size(), kMaxNoteBytes, "the bytes of a note");
    if (const Note* old = Find(name)) {
      --changed.count_;
      changed.bytes_ -= old->bytes.size();
      changed.digest_ -= old->digest;
    }
    NoteTree leaf;
    if (!bytes.empty()) {
      const Digest digest = DigestOfNote(name, bytes);
      ++changed.count_;
      changed.bytes_ += bytes.size();
      changed.digest_ += digest;
      leaf = std::make_shared<const NoteNode>(NoteNode{
          std::make_shared<const Note>(Note{name, std::move(bytes), digest}), static_cast<std::uint32_t>(random())});
    }
    changed.root_ = ReplaceNote(changed.root_, name, leaf);
  }
  CheckNoteLimit(changed.count_, kMaxNotes, "the number of the library's notes");
  CheckNoteLimit(changed.bytes_, kMaxBytesOfAllNotes, "the bytes of all the library's notes");
  *this = std::move(changed);
}

}  // namespace glyphd
