// The search through the sieve, a leaf at a time. Each request first visits its homes, where a good match is likely:
// the branches with the nearest centres, and in the first of them the leaves with the least bounds. Then comes every
// other branch and leaf, for the requests whose matches so far still leave them a chance there.
//
// Scan::tiles holds the leaves; the boxes of each branch's leaves; the boxes of each run of 32 branches; the centres of
// each run; and the windows. After the entries' groups in Scan::groups come the leaves' tags, and then the tags of the
// leaves' boxes and of the branches'.

typedef struct {
  uint leaf_count;
  uint branch_count;
  global const Leaf* leaves;
  global const Boxes* leaf_boxes;
  global const Boxes* branch_boxes;
  global const Boxes* centres;
  global const Window* windows;
  global const Words* tags;
  global const BoxTags* box_tags;
} Tree;

INLINE Tree TreeOf(const Scan* scan) {
  Tree tree;
  tree.leaf_count = (scan->launch.entries + WIDTH - 1) / WIDTH;
  tree.branch_count = (tree.leaf_count + WIDTH - 1) / WIDTH;
  const uint runs = (tree.branch_count + WIDTH - 1) / WIDTH;
  tree.leaves = scan->tiles;
  tree.leaf_boxes = (global const Boxes*)(tree.leaves + tree.leaf_count);
  tree.branch_boxes = tree.leaf_boxes + tree.branch_count;
  tree.centres = tree.branch_boxes + runs;
  tree.windows = (global const Window*)(tree.centres + runs);
  tree.tags = (global const Words*)(scan->groups + tree.leaf_count * WIDTH);
  tree.box_tags = (global const BoxTags*)(tree.tags + tree.leaf_count);
  return tree;
}

INLINE BoxTags TagsOf(const Scan* scan, const Tree* tree, uint box) {
  return scan->launch.has_groups ? tree->box_tags[box] : (BoxTags){0};
}

// `wanted` has a bit for each of the branch's leaves.
OUTLINE void VisitLeaves(Scan* scan, global Scratch* scratch, const Tree* tree, global List* list, uint branch,
                         uint wanted, bool at_home) {
  while (wanted != 0) {
    const uint box = __builtin_ctz(wanted);
    const uint leaf = branch * WIDTH + box;
    wanted &= wanted - 1;
    if (wanted != 0 && list != &scratch->all) {
      global const Leaf* next = tree->leaves + branch * WIDTH + __builtin_ctz(wanted);
      Prefetch(next->cells[LIVELY], sizeof next->cells[LIVELY]);
      Prefetch(next->norms[LIVELY], sizeof next->norms[LIVELY]);
    }
    const BoxTags tags = TagsOf(scan, tree, leaf);
    const uint chosen = at_home ? ChooseByHome(scan->costs, list, list->homes[0], box)
                                : ChooseByBound(scan, list, tree->leaf_boxes + branch, box, tags);
    if (chosen == 0) continue;
    const Visit visit = {list,
                         tree->leaves + leaf,
                         tree->windows,
                         tree->tags + leaf,
                         list->bounds + list->quiet_start + box * list->stride,
                         tags.count == 1 && !at_home ? 0 : TagsInList(scan)};
    ScoreLeaf(scan, scratch, &visit, chosen);
    scan->pairs += chosen * min(scan->launch.entries - leaf * WIDTH, (uint)WIDTH);
  }
}

// Each member first visits its `home_leaves` most promising leaves, one after another.
OUTLINE void SearchBranch(Scan* scan, global Scratch* scratch, const Tree* tree, global List* list, uint branch,
                          uint home_leaves) {
  const uint count = min(tree->leaf_count - branch * WIDTH, (uint)WIDTH);
  ArrangeCells(scan, scratch, list, tree->leaf_boxes + branch);
  BoundList(scan, list, tree->leaf_boxes + branch, count, true);
  for (uint round = 0; round < home_leaves; ++round) {
    FindHomes(list, list->homes[0], 0, 0, count);
    SetOutForHomes(list, list->homes[0]);
    VisitLeaves(scan, scratch, tree, list, branch, RuleOutHomes(list, list->homes[0], 0), true);
  }
  VisitLeaves(scan, scratch, tree, list, branch, WantedBoxes(list, count), false);
}

// For the first `chosen` that were chosen from the list of all.
OUTLINE void VisitBranch(Scan* scan, global Scratch* scratch, const Tree* tree, uint branch, uint chosen,
                         uint home_leaves) {
  if (chosen == 0 || GivenUp(scan)) return;
  CopyChosen(scan, &scratch->all, chosen, &scratch->branch);
  SearchBranch(scan, scratch, tree, &scratch->branch, branch, home_leaves);
}

// Sends each request to its home, if that is in the run of branches in hand.
OUTLINE void VisitHomes(Scan* scan, global Scratch* scratch, const Tree* tree, global const ushort* homes, uint run,
                        uint home_leaves) {
  for (uint wanted = RuleOutHomes(&scratch->all, homes, run); wanted != 0; wanted &= wanted - 1) {
    const uint branch = run + __builtin_ctz(wanted);
    VisitBranch(scan, scratch, tree, branch, ChooseByHome(scan->costs, &scratch->all, homes, branch), home_leaves);
  }
}

// Bounds a run of branches, but for those that the first `rounds` have visited. Returns how many the run has.
OUTLINE uint BoundRun(const Scan* scan, global List* all, const Tree* tree, global const Boxes* boxes, uint run,
                      uint rounds) {
  const uint count = min(tree->branch_count - run, (uint)WIDTH);
  BoundList(scan, all, boxes + run / WIDTH, count, false);
  for (uint round = 0; round < rounds; ++round) RuleOutHomes(all, all->homes[round], run);
  return count;
}

OUTLINE void Search(Scan* scan, global Scratch* scratch) {
  const Tree tree = TreeOf(scan);
  global List* all = &scratch->all;
  OpenList(scan, all);
  if (tree.branch_count == 1) return SearchBranch(scan, scratch, &tree, all, 0, scan->launch.home_leaves);

  const uint rounds = scan->launch.home_branches;
  for (uint round = 0; round < rounds; ++round) {
    for (uint run = 0; run < tree.branch_count; run += WIDTH) {
      FindHomes(all, all->homes[round], run, run, BoundRun(scan, all, &tree, tree.centres, run, round));
    }
    for (uint run = 0; run < tree.branch_count; run += WIDTH) {
      VisitHomes(scan, scratch, &tree, all->homes[round], run, round == 0 ? scan->launch.home_leaves : 0);
    }
  }
  for (uint run = 0; run < tree.branch_count; run += WIDTH) {
    const uint count = BoundRun(scan, all, &tree, tree.branch_boxes, run, rounds);
    if (rounds != 0) {
      // A centre says little of a branch of rare glyphs, so the box with the least bound goes first.
      FindHomes(all, all->homes[rounds], run, 0, count);
      SetOutForHomes(all, all->homes[rounds]);
      VisitHomes(scan, scratch, &tree, all->homes[rounds], run, 0);
    }
    for (uint wanted = WantedBoxes(all, count); wanted != 0; wanted &= wanted - 1) {
      const uint box = __builtin_ctz(wanted);
      const BoxTags tags = TagsOf(scan, &tree, tree.leaf_count + run + box);
      VisitBranch(scan, scratch, &tree, run + box, ChooseByBound(scan, all, tree.branch_boxes + run / WIDTH, box, tags),
                  0);
    }
  }
}
