// The search through the sieve, a leaf at a time. Each request first visits its home: the leaf with the nearest centre,
// in the branch with the nearest centre. Then come the rest of that branch, and then the other branches, for the
// requests whose matches so far still leave them a chance there.
//
// Scan::tiles holds the leaves; the boxes of the leaves, then of the branches; their centres, likewise; and a few spare
// boxes. After the entries' groups in Scan::groups come the leaves' tags, and then those of the boxes.

typedef struct {
  uint leaf_count;
  uint branch_count;
  global const Leaf* leaves;
  global const Box* boxes;
  global const Box* centres;
  global const Words* tags;
  global const BoxTags* box_tags;
} Tree;

INLINE Tree TreeOf(const Scan* scan) {
  Tree tree;
  tree.leaf_count = (scan->launch.entries + WIDTH - 1) / WIDTH;
  tree.branch_count = (tree.leaf_count + WIDTH - 1) / WIDTH;
  tree.leaves = scan->tiles;
  tree.boxes = (global const Box*)(tree.leaves + tree.leaf_count);
  tree.centres = tree.boxes + tree.leaf_count + tree.branch_count;
  tree.tags = (global const Words*)(scan->groups + tree.leaf_count * WIDTH);
  tree.box_tags = (global const BoxTags*)(tree.tags + tree.leaf_count);
  return tree;
}

INLINE BoxTags TagsOf(const Scan* scan, const Tree* tree, uint box) {
  return scan->launch.has_groups ? tree->box_tags[box] : (BoxTags){0};
}

OUTLINE void VisitLeaves(Scan* scan, global Scratch* scratch, const Tree* tree, uint first, uint count, bool at_home) {
  global List* list = &scratch->branch;
  for (uint leaf = first; leaf < first + count; ++leaf) {
    const uint chosen = Choose(scan, list, tree->boxes + leaf, TagsOf(scan, tree, leaf), leaf - first, at_home,
                               scan->launch.sieve && !at_home ? list->bounds[leaf - first] : 0);
    if (chosen == 0) continue;
    ScoreLeaf(scan, scratch, tree->leaves + leaf, tree->tags + leaf, chosen);
    scan->pairs += chosen * min(scan->launch.entries - leaf * WIDTH, (uint)WIDTH);
  }
}

// For the requests whose home it is, or for the others.
OUTLINE void VisitBranch(Scan* scan, global Scratch* scratch, const Tree* tree, uint branch, bool at_home) {
  global List* all = &scratch->all;
  global List* list = &scratch->branch;
  const uint box = tree->leaf_count + branch;
  const uint chosen = Choose(scan, all, tree->boxes + box, TagsOf(scan, tree, box), branch, at_home,
                             scan->launch.sieve && !at_home ? all->bounds[branch % WIDTH] : 0);
  if (chosen == 0 || GivenUp(scan)) return;
  for (uint place = 0; place < chosen; ++place) list->slots[place] = all->chosen[place];
  OpenList(scan, list, chosen);

  const uint first = branch * WIDTH;
  const uint count = min(tree->leaf_count - first, (uint)WIDTH);
  if (at_home) {
    FindHomes(scan, list, tree->centres + first, count);
    VisitLeaves(scan, scratch, tree, first, count, true);
  }
  if (scan->launch.sieve) BoundList(scan, list, tree->boxes + first, count);
  VisitLeaves(scan, scratch, tree, first, count, false);
  if (tree->branch_count == 1) return;
  for (uint place = 0; place < chosen; ++place) Refresh(scan, all, list->slots[place], list->slots[place]);
}

OUTLINE void Search(Scan* scan, global Scratch* scratch) {
  const Tree tree = TreeOf(scan);
  global List* all = &scratch->all;
  for (uint slot = 0; slot < scan->slots; ++slot) {
    const Bytes32 cells = *(global const RecordCells*)scan->requests[scan->first + slot].cells;
    scratch->norms[slot] = MakeFactors(cells, scratch->factors + slot);
    all->slots[slot] = slot;
  }
  OpenList(scan, all, scan->slots);
  if (scan->launch.sieve && scan->launch.k != 0) {
    if (tree.branch_count > 1) {
      FindHomes(scan, all, tree.centres + tree.leaf_count, tree.branch_count);
    } else {
      for (uint first = 0; first < scan->slots; first += WIDTH) WORDS_AT(all->homes, first) = 0;
    }
    for (uint branch = 0; branch < tree.branch_count; ++branch) VisitBranch(scan, scratch, &tree, branch, true);
    if (tree.branch_count == 1) return;
  }
  for (uint branch = 0; branch < tree.branch_count; ++branch) {
    if (scan->launch.sieve && branch % WIDTH == 0) {
      BoundList(scan, all, tree.boxes + tree.leaf_count + branch, min(tree.branch_count - branch, (uint)WIDTH));
    }
    VisitBranch(scan, scratch, &tree, branch, false);
  }
}
