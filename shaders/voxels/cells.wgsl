// Finding the cell at some fractions of a shape.
//
// Among the numbers, a node of the tree is: where its children are from the root, or 0; its tile, or -1; and that
// tile's level.

import package::common::frame::numbers;
import package::voxels::shape::volume;

@group(1) @binding(1) var atlas: texture_3d<f32>;

// A leaf of the tree, which a ray keeps for as long as it is inside.
struct Leaf {
    start: vec3f,
    end: vec3f,
    tile: f32,
    // Cells across the whole shape at the tile's level, and before the tile.
    across: vec3f,
    before: vec3f,
    // In the atlas.
    corner: vec3f,
    twist: f32,
}

fn leaf_at(fractions: vec3f) -> Leaf {
    var start = vec3f(0.0);
    var size = vec3f(1.0);
    @if(!TILED) return Leaf(start, size, 0.0, volume.tile_size, start, start, volume.twist);
    @if(TILED) {
        let halved = vec3f(1.0, 1.0, volume.is_octree);
        var node = numbers[u32(volume.nodes)];
        while node.x > 0.0 {
            size *= 1.0 - 0.5 * halved;
            let side = step(start + size, fractions) * halved;
            start += side * size;
            node = numbers[u32(volume.nodes + node.x + dot(side, vec3f(1.0, 2.0, 4.0)))];
        }
        let tiles = vec3f(vec3u(1u) << vec3u(halved * node.z));
        let tile = u32(max(node.y, 0.0));
        let counts = vec2u(volume.atlas.xy);
        let corner = vec3f(vec3u(tile % counts.x, tile / counts.x % counts.y, tile / (counts.x * counts.y)));
        let cells = volume.tile_size;
        return Leaf(start, start + size, node.y, tiles * cells, floor(start * tiles) * cells, corner * cells, select(0.0, volume.twist, node.z == 0.0));
    }
}

struct Cell {
    // With straight alpha.
    color: vec4f,
    index: vec3f,
    // For how many fractions back and on nothing changes.
    behind: vec3f,
    ahead: vec3f,
}

fn cell_at(fractions: vec3f, leaf: Leaf) -> Cell {
    var place = fractions * leaf.across - leaf.before;
    @if(CYLINDER) {
        place.y += leaf.twist * volume.tile_size.y;
        place.y -= select(0.0, volume.tile_size.y, leaf.twist > 0.0 && place.y >= volume.tile_size.y);
    }
    let index = clamp(floor(place), vec3f(0.0), volume.tile_size - 1.0);
    var color = textureLoad(atlas, vec3i(leaf.corner + index), 0);
    let side = select(1.0, round(color.r * 255.0), color.a == 0.0);
    let first = floor((index + 0.5) / side) * side;
    var behind = (place - first) / leaf.across;
    var ahead = (min(first + side, volume.tile_size) - place) / leaf.across;
    @if(TILED) {
        let is_empty = leaf.tile < 0.0;
        color.a = select(color.a, 0.0, is_empty);
        behind = min(select(behind, vec3f(1.0), is_empty), fractions - leaf.start);
        ahead = min(select(ahead, vec3f(1.0), is_empty), leaf.end - fractions);
    }
    return Cell(color, index, behind, ahead);
}

// It counts through the cells of each tile in turn.
fn slot_of(index: vec3f, leaf: Leaf) -> u32 {
    let size = vec3u(volume.tile_size);
    let cell = vec3u(index);
    return cell.x + size.x * (cell.y + size.y * (cell.z + size.z * u32(leaf.tile)));
}
